# sluice serve --apply examples/sluice.yaml
# sluice load orders examples/orders.csv
# sluice rows by_region

# A dataset holds rows as they arrived, in batches.
datasets:
  orders:
    webhook: {}                     # gets a URL to post to; uploads work too
  customers:
    source: {path: customers.csv}   # read from the server's --files folder, by default this one

# A view is a list of steps over another table. It follows every change to its inputs.
views:
  sales:
    from: orders
    steps:
      - filter: status <> 'returned'
      - join:
          with: customers
          type: left
          keys: [{left: customer_id, right: id}]
          columns: [name, region]
      - set: {total: quantity * unit_price}
  by_region:
    from: sales
    steps:
      - aggregate:
          by: [region]
          columns: {revenue: sum(total), orders: count(*)}
