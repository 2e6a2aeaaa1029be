/:
  - [Basket, Payment]
