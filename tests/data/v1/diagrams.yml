/:
  - [Basket, 'No']
