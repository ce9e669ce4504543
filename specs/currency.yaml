services:
  fx:
    base_url: https://api.exchangerate.host
    timeout: 5
    auth: {api_key: {env: FX_KEY, query: access_key}, optional: true}

tools:
  fx_convert:
    description: Convert an amount from one currency to another at today's rate.
    use_when: the user asks about exchange rates or wants a price in another currency
    avoid_when: the rate wanted is for a past date
    questions:
      - How much is 10 dollars in euros?
      - What is the exchange rate for the pound?
    args:
      from_currency: {type: Currency, description: Currency to convert from.}
      to_currency: {type: Currency, description: Currency to convert to.}
      amount: {type: number, default: 1, exclusiveMinimum: 0, description: Amount in the source currency.}
    request:
      service: fx
      get: /convert
      query: {from: "{from_currency}", to: "{to_currency}", amount: "{amount}"}
      errors: {default: "FX API error: {status}"}
    result: "{amount} {from_currency} = {response.result:.2f} {to_currency}"
    tests:
      - name: converts
        args: {from_currency: USD, to_currency: EUR, amount: 10}
        replies: [{json: {result: 9.2}}]
        result: 10 USD = 9.20 EUR
      - name: reports a refusal
        args: {from_currency: USD, to_currency: EUR}
        replies: [{status: 403, json: {}}]
        error: "FX API error: 403"
