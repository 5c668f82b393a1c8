definition: ../../infra/template.yaml
machine: Quote

scenarios:
  - name: a small order pays for shipping by the unit
    mocks:
      Price: { payload: { totalCents: 1300, items: [{ quantity: 2 }, { quantity: 1 }] } }
    expect:
      output: { goodsCents: 1300, shippingCents: 550, totalCents: 1850 }
      variables: { units: 3 }

  - name: a large order ships free, even if pricing is throttled at first
    mocks:
      Price:
        - error: Lambda.TooManyRequestsException
        - payload: { totalCents: 5000, items: [{ quantity: 9 }] }
    expect:
      output: { goodsCents: 5000, shippingCents: 0, totalCents: 5000 }
