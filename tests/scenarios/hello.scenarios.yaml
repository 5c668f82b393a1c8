definition: ../../infra/hello.asl.json

scenarios:
  - name: greets the world after an hour
    expect: { output: "Hello, world!", seconds: 3600 }
