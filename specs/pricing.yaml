tables:
  shipping: data/shipping_rates.csv
  vat: {DE: 0.19, FR: 0.20, NO: 0.25, GB: 0.20}

tools:
  shipping_price:
    description: Calculate the price and arrival date of shipping one parcel.
    use_when: the user asks what delivery costs or how long it takes
    avoid_when: they ask about an order already placed; use order_status
    questions:
      - What does shipping 3 kg to France cost?
    args:
      country: {type: Country, description: Country of delivery.}
      weight_kg: {type: number, exclusiveMinimum: 0, description: Weight of the parcel in kg.}
    steps:
      - let:
          kg: ceil(weight_kg * 2) / 2
          rate: first(row for row in tables.shipping if row.country == country and kg <= row.max_kg)
      - require: rate
        else: We do not ship {kg} kg to {country} in one parcel.
      - let:
          price: rate.base_eur + rate.per_extra_kg_eur * max(kg - 2, 0)
    result: "{price:.2f} EUR for {kg} kg, arriving by {add_days(today(), rate.days)}"
    tests:
      - name: rounds the weight up to half a kilo
        args: {country: FR, weight_kg: 3.3}
        today: "2031-03-04"
        result: 11.55 EUR for 3.5 kg, arriving by 2031-03-08
      - name: refuses a parcel that is too heavy
        args: {country: NO, weight_kg: 21}
        error: We do not ship 21 kg to NO

  price_with_vat:
    description: Calculate a line total with discount and VAT.
    use_when: the user asks what a quantity of something costs including tax
    avoid_when: the price that they give already includes tax
    questions:
      - What do three lamps at 19.99 net cost with VAT in France?
    args:
      unit_net: {type: number, minimum: 0, description: Net unit price in EUR.}
      country: {type: Country, description: Country of delivery.}
      quantity: {type: integer, minimum: 1, default: 1, description: Number of units.}
      discount_pct: {type: number, minimum: 0, maximum: 100, default: 0, description: Discount in percent.}
    steps:
      - let:
          net: round(unit_net * quantity * (1 - discount_pct / 100), 2)
          vat: round(net * tables.vat[country], 2)
    result:
      - "Net {net:.2f} EUR + VAT {vat:.2f} EUR = {net + vat:.2f} EUR"
      - if: discount_pct > 0
        line: "Includes a discount of {discount_pct}%."
    tests:
      - name: rounds half a cent up
        args: {unit_net: 1.5, country: DE}
        result: Net 1.50 EUR + VAT 0.29 EUR = 1.79 EUR
      - name: mentions the discount
        args: {unit_net: 19.99, quantity: 3, discount_pct: 15, country: FR}
        result: |
          Net 50.97 EUR + VAT 10.19 EUR = 61.16 EUR
          Includes a discount of 15%.
