definition: ../../infra/template.yaml
machine: HelloOnLambda

scenarios:
  - name: greets after a fault in Lambda
    input: { who: you }
    mocks:
      Greet:
        - error: Lambda.ServiceException
        - payload: Hello, you!
    expect:
      output: Hello, you!
      attempts: { Greet: 2 }
