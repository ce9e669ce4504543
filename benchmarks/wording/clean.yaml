# The tools of bare.yaml, reworded by a large model until `toolc lint` found nothing.
name: shop
services:
  shop: {base_url: "http://127.0.0.1:9"}
tools:
  get_order:
    description: Get the items, total and state of one order.
    use_when: the user asks what an order contains
    avoid_when: they ask about its delivery; use get_shipment
    args:
      order_id: {type: string, description: "The order's number, such as A-1000."}
    request: {service: shop, get: "/orders/{order_id}"}
  list_orders:
    description: List the customer's past and open orders.
    use_when: no order number is given
    avoid_when: they name one order; use get_order
    request: {service: shop, get: "/orders"}
  get_shipment:
    description: Get the location and arrival date of an order's parcel.
    use_when: the user is waiting for a delivery
    avoid_when: the parcel is going back to the shop; use get_return
    args:
      order_id: {type: string, description: "The order's number, such as A-1000."}
    request: {service: shop, get: "/orders/{order_id}/shipment"}
  cancel_order:
    description: Cancel an order that has not shipped.
    use_when: the user wants an order stopped
    avoid_when: it was already delivered; use create_return
    args:
      order_id: {type: string, description: "The order's number, such as A-1000."}
    request: {service: shop, post: "/orders/{order_id}/cancel"}
  create_return:
    description: Open a return for a delivered order.
    use_when: the user wishes to give goods back
    avoid_when: a return is already under way; use get_return
    args:
      order_id: {type: string, description: "The order's number, such as A-1000."}
    request: {service: shop, post: "/orders/{order_id}/return"}
  get_return:
    description: Get the progress of an existing return.
    use_when: the user has already sent goods back
    avoid_when: they ask about the money; use get_refund
    args:
      order_id: {type: string, description: "The order's number, such as A-1000."}
    request: {service: shop, get: "/orders/{order_id}/return"}
  get_refund:
    description: Get the amount and date of an order's refund.
    use_when: the user is waiting to be repaid
    avoid_when: they ask about the original charge; use get_payment
    args:
      order_id: {type: string, description: "The order's number, such as A-1000."}
    request: {service: shop, get: "/orders/{order_id}/refund"}
  get_invoice:
    description: Get an order's invoice, with its taxes.
    use_when: the user needs a billing document
    avoid_when: they ask whether it was paid; use get_payment
    args:
      order_id: {type: string, description: "The order's number, such as A-1000."}
    request: {service: shop, get: "/orders/{order_id}/invoice"}
  get_payment:
    description: Get the method and outcome of an order's payment.
    use_when: the user asks about a charge
    avoid_when: they expect money from the shop; use get_refund
    args:
      order_id: {type: string, description: "The order's number, such as A-1000."}
    request: {service: shop, get: "/orders/{order_id}/payment"}
  update_order:
    description: Change where one order is delivered.
    use_when: the user gives an order number and another address
    avoid_when: the change is permanent; use update_customer
    args:
      order_id: {type: string, description: "The order's number, such as A-1000."}
      address: {type: string, description: "The full new address."}
    request: {service: shop, patch: "/orders/{order_id}", json: {address: "{address}"}}
  update_customer:
    description: Change the customer's saved address.
    use_when: the new address is for all future orders
    avoid_when: it is for one order; use update_order
    args:
      address: {type: string, description: "The full new address."}
    request: {service: shop, patch: "/customer", json: {address: "{address}"}}
  get_customer:
    description: Get the customer's name and contact details.
    use_when: the user asks what their account holds
    avoid_when: they want it changed; use update_customer
    request: {service: shop, get: "/customer"}
  search_products:
    description: Search the catalog by keywords.
    use_when: the user is looking for something to buy
    avoid_when: they give a product code; use get_product
    args:
      query: {type: string, description: "Words that describe the product."}
    request: {service: shop, get: "/products", query: {query: "{query}"}}
  get_product:
    description: Get one product's price and specifications.
    use_when: the user asks about the features of a product code
    avoid_when: they ask about availability; use get_inventory
    args:
      sku: {type: string, description: "The product's code, such as LMP-100."}
    request: {service: shop, get: "/products/{sku}"}
  get_inventory:
    description: Get a product's stock count and restocking date.
    use_when: the user asks whether it can be had
    avoid_when: they ask about price or features; use get_product
    args:
      sku: {type: string, description: "The product's code, such as LMP-100."}
    request: {service: shop, get: "/products/{sku}/inventory"}
  list_reviews:
    description: List customers' ratings and comments on a product.
    use_when: the user wants opinions
    avoid_when: they want facts about it; use get_product
    args:
      sku: {type: string, description: "The product's code, such as LMP-100."}
    request: {service: shop, get: "/products/{sku}/reviews"}
  get_rates:
    description: Get shipping prices and transit times for a country.
    use_when: the user asks about delivery before buying
    avoid_when: the order is already placed; use get_shipment
    args:
      country: {type: string, description: "The destination country."}
    request: {service: shop, get: "/rates", query: {country: "{country}"}}
  search_articles:
    description: Search the shop's help pages.
    use_when: the user has a general question on the shop's rules or product care
    avoid_when: it concerns one order; use get_order
    args:
      query: {type: string, description: "Words that describe the topic."}
    request: {service: shop, get: "/articles", query: {query: "{query}"}}
  create_ticket:
    description: Open a case with the support staff.
    use_when: the user needs a person or reports a problem
    avoid_when: they give a ticket number; use get_ticket
    args:
      subject: {type: string, description: "The problem, in one sentence."}
    request: {service: shop, post: "/tickets", json: {subject: "{subject}"}}
  get_ticket:
    description: Get the state and replies of a support ticket.
    use_when: the user gives a ticket number
    avoid_when: the problem is new; use create_ticket
    args:
      ticket_id: {type: string, description: "The ticket's number, such as T-100."}
    request: {service: shop, get: "/tickets/{ticket_id}"}
