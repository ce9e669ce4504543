services:
  stock: {database: {env: STOCK_DATABASE}, dialect: sqlite, schema: data/stock.sql}

tools:
  find_in_stock:
    description: Find the products that are in stock, with their prices and quantities.
    use_when: the user asks what is available or what a product costs
    avoid_when: they ask about an order already placed; use order_status
    questions:
      - Which bulbs do you have in stock?
    args:
      words: {type: string, maxLength: 50, description: Part of the product's name.}
      order: {enum: [name, cheapest], default: name, description: How to sort the products.}
    steps:
      - sql: |
          select name, price, sum(quantity) as available
          from products join stock using (sku)
          where instr(lower(name), lower(:words)) and quantity > 0
          group by sku
          order by :order
        service: stock
        fragments:
          order: {name: name, cheapest: "price, name"}
        max_rows: 20
        as: products
    result:
      each: products
      line: "- {item.name}: {item.price:.2f} EUR, {item.available} in stock"
      empty: Nothing like that is in stock.
    tests:
      - name: adds up the stores, and leaves out what is sold out
        args: {words: Bulb}
        database:
          products:
            - {sku: globe, name: Globe bulb, price: 7.9}
            - {sku: flood, name: Flood bulb, price: 12}
          stock:
            - {sku: globe, store: Berlin, quantity: 40}
            - {sku: globe, store: Lyon, quantity: 12}
            - {sku: flood, store: Berlin, quantity: 0}
        result: "- Globe bulb: 7.90 EUR, 52 in stock"
