definition: ../../infra/template.yaml
machine: HelloOnWorker

scenarios:
  - name: greets after a worker has died with the task
    mocks:
      Greet: [{ never: true }, { return: "Hello, you!" }]
    expect: { output: "Hello, you!", seconds: 61 }
