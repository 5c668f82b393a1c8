import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Build nodes with h().",
}));

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": ["error", { destructuring: "all" }],
      "no-restricted-properties": ["error", ...markup],
    },
  },
  { files: ["crates/**"], languageOptions: { globals: globals.browser } },
  { files: [".ci/**"], languageOptions: { globals: globals.node } },
];
