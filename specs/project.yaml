# yaml-language-server: $schema=../generator/toolc/spec/schema.json
# A lamp shop's support bot and a science agent, in one project. All files share one namespace.
name: toolc-example

context:
  user_id: {type: string, optional: true, description: The signed-in customer. A visitor has none.}

types:
  Currency: {enum: [USD, EUR, GBP]}
  Country: {enum: [DE, FR, NO, GB]}
