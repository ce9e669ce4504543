# Model-written, in the manner of a vendor's API reference: one short line for each operation.
name: shop
services:
  shop: {base_url: "http://127.0.0.1:9"}
tools:
  get_order:
    description: Retrieves an order.
    args:
      order_id: {type: string}
    request: {service: shop, get: "/orders/{order_id}"}
  list_orders:
    description: Returns a list of orders.
    request: {service: shop, get: "/orders"}
  get_shipment:
    description: Retrieves a shipment.
    args:
      order_id: {type: string}
    request: {service: shop, get: "/orders/{order_id}/shipment"}
  cancel_order:
    description: Cancels an order.
    args:
      order_id: {type: string}
    request: {service: shop, post: "/orders/{order_id}/cancel"}
  create_return:
    description: Creates a return.
    args:
      order_id: {type: string}
    request: {service: shop, post: "/orders/{order_id}/return"}
  get_return:
    description: Retrieves a return.
    args:
      order_id: {type: string}
    request: {service: shop, get: "/orders/{order_id}/return"}
  get_refund:
    description: Retrieves a refund.
    args:
      order_id: {type: string}
    request: {service: shop, get: "/orders/{order_id}/refund"}
  get_invoice:
    description: Retrieves an invoice.
    args:
      order_id: {type: string}
    request: {service: shop, get: "/orders/{order_id}/invoice"}
  get_payment:
    description: Retrieves a payment.
    args:
      order_id: {type: string}
    request: {service: shop, get: "/orders/{order_id}/payment"}
  update_order:
    description: Updates an order.
    args:
      order_id: {type: string}
      address: {type: string}
    request: {service: shop, patch: "/orders/{order_id}", json: {address: "{address}"}}
  update_customer:
    description: Updates a customer.
    args:
      address: {type: string}
    request: {service: shop, patch: "/customer", json: {address: "{address}"}}
  get_customer:
    description: Retrieves a customer.
    request: {service: shop, get: "/customer"}
  search_products:
    description: Searches products.
    args:
      query: {type: string}
    request: {service: shop, get: "/products", query: {query: "{query}"}}
  get_product:
    description: Retrieves a product.
    args:
      sku: {type: string}
    request: {service: shop, get: "/products/{sku}"}
  get_inventory:
    description: Retrieves an inventory level.
    args:
      sku: {type: string}
    request: {service: shop, get: "/products/{sku}/inventory"}
  list_reviews:
    description: Returns a list of reviews.
    args:
      sku: {type: string}
    request: {service: shop, get: "/products/{sku}/reviews"}
  get_rates:
    description: Retrieves rates.
    args:
      country: {type: string}
    request: {service: shop, get: "/rates", query: {country: "{country}"}}
  search_articles:
    description: Searches articles.
    args:
      query: {type: string}
    request: {service: shop, get: "/articles", query: {query: "{query}"}}
  create_ticket:
    description: Creates a ticket.
    args:
      subject: {type: string}
    request: {service: shop, post: "/tickets", json: {subject: "{subject}"}}
  get_ticket:
    description: Retrieves a ticket.
    args:
      ticket_id: {type: string}
    request: {service: shop, get: "/tickets/{ticket_id}"}
