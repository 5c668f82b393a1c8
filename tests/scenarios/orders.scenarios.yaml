definition: ../../infra/template.yaml
machine: Orders

mocks:
  ValidateOrder:
    payload: &order { id: A-1, card: tok_visa, items: [{ sku: tea, quantity: 2 }], totalCents: 1300 }
  Ask for approval: { return: { approved: true, by: policy } }
  CheckStock: { payload: { sku: tea, quantity: 2 } }
  ChargeCard: { payload: &receipt { id: pay-A-1, cents: 1300 } }
  RefundCard: { payload: { cents: 1300 } }
  Pack: { return: [] }

scenarios:
  - name: an approved order ships
    expect:
      output: { id: A-1, status: shipped, receipt: *receipt, parcels: [] }
      path: [Validate, Ask for approval, Approved?, Check and charge, Let the payment settle, Pack, Shipped]
      task_inputs: { Charge: *order }
      seconds: 20

  - name: every function call survives throttling
    mocks:
      ValidateOrder: [&throttled { error: Lambda.TooManyRequestsException }, { payload: *order }]
      Ask for approval: [*throttled, { return: { approved: true, by: policy } }]
      CheckStock: [*throttled, { payload: {} }]
      ChargeCard: [*throttled, { error: ProviderUnavailable, times: 3 }, { payload: *receipt }]
    expect:
      attempts: { Validate: 2, Ask for approval: 2, Check stock: 2, Charge: 5 }

  - name: an invalid order is refused before anything is charged
    mocks:
      ValidateOrder: { error: InvalidOrder, cause: the order is empty }
    expect: { error: InvalidOrder, cause: the order is empty, visits: { Charge: 0 } }

  - name: a refused order is not charged
    mocks:
      Ask for approval: { return: { approved: false, by: policy } }
    expect: { error: NotApproved, visits: { Charge: 0 } }

  - name: an order that nobody answers expires after a day
    mocks:
      Ask for approval: { never: true }
    expect: { error: NotApproved, seconds: 86400 }

  - name: an order that is out of stock is refunded
    mocks:
      CheckStock: { error: OutOfStock, cause: no tea left }
      RefundCard: [*throttled, { payload: { cents: 1300 } }]
    expect: { error: OrderCancelled, cause: OutOfStock; refunded 1300 cents, visits: { Pack: 0 } }

  - name: packing is retried when a worker shuts down
    mocks:
      Pack: [{ error: Worker.Shutdown }, { return: [] }]
    expect: { attempts: { Pack: 2 } }

  - name: an order that cannot be packed is refunded
    mocks:
      Pack: { never: true }
    expect: { error: OrderCancelled, attempts: { Pack: 6, Refund: 1 } }
