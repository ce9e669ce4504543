tables:
  vat_rates: {DE: 0.19, FR: 0.20, NO: 0.25}

# services:
#   shop:
#     base_url: https://shop.example.com/api
#     auth: {bearer: {env: SHOP_TOKEN}}

tools:
  price_with_vat:
    description: Calculate a price with VAT from a net price.
    use_when: the user asks what something costs including tax
    avoid_when: the price that they give already includes tax
    args:
      net: {type: number, minimum: 0, description: Net price in EUR.}
      country: {enum: [DE, FR, NO], description: Country of delivery.}
    steps:
      - let:
          vat: round(net * tables.vat_rates[country], 2)
    result: "{net + vat:.2f} EUR, of which {vat:.2f} EUR is VAT"
    tests:
      - args: {net: 19.99, country: DE}
        result: 23.79 EUR, of which 3.80 EUR is VAT

  # order_status:
  #   description: Get the status of one order.
  #   use_when: the user asks where their order is
  #   avoid_when: they want to change or cancel it
  #   args:
  #     number: {type: integer, description: The number on the order confirmation.}
  #   request:
  #     service: shop
  #     get: /orders/{number}
  #     errors: {404: "There is no order {number}."}
  #   result: "Order {number} is {response.status}."
