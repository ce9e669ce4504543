# Model-written and model-labelled, before any description of a tool existed. The benchmark only
# asks them: no arm's specs hold them, and `toolc improve` is never given this file.
questions:
  - {ask: "What did I buy in A-1042, and what did it come to?", tool: get_order}
  - {ask: "Pull up order A-2210 for me.", tool: get_order}
  - {ask: "Which colour did I pick on A-3307?", tool: get_order}
  - {ask: "Did A-9001 go through all right?", tool: get_order}
  - {ask: "Remind me how many bulbs were in order A-5120.", tool: get_order}

  - {ask: "What have I bought from you so far?", tool: list_orders}
  - {ask: "Show my purchase history.", tool: list_orders}
  - {ask: "I lost my order number. Can you see what I ordered lately?", tool: list_orders}
  - {ask: "How many times have I ordered here?", tool: list_orders}
  - {ask: "Do I have any orders still open?", tool: list_orders}

  - {ask: "Where is A-1042 right now?", tool: get_shipment}
  - {ask: "When will order A-7718 get here?", tool: get_shipment}
  - {ask: "Has the courier picked up A-3307 yet?", tool: get_shipment}
  - {ask: "I need the tracking link for order A-4455.", tool: get_shipment}
  - {ask: "Order A-6060 was due yesterday and nothing came.", tool: get_shipment}

  - {ask: "Cancel A-8123, please.", tool: cancel_order}
  - {ask: "I placed A-2299 by mistake a minute ago. Stop it.", tool: cancel_order}
  - {ask: "Don't send order A-3141, I found it cheaper elsewhere.", tool: cancel_order}
  - {ask: "Scrap order A-7007 before it goes out.", tool: cancel_order}
  - {ask: "I no longer want A-1500. It is still being packed.", tool: cancel_order}

  - {ask: "A-1042 came today but it is too big. I'd like to send it back.", tool: create_return}
  - {ask: "Start a return for order A-2718.", tool: create_return}
  - {ask: "I unpacked A-6502 and don't like it. Will you take it back?", tool: create_return}
  - {ask: "Give me a label so that I can post A-4096 back to you.", tool: create_return}
  - {ask: "Order A-3030 arrived and I want my money back for it.", tool: create_return}

  - {ask: "Did the box I sent back for A-1042 reach you?", tool: get_return}
  - {ask: "What is happening with my return of order A-2718?", tool: get_return}
  - {ask: "I posted A-6502 back last week. Has the warehouse checked it?", tool: get_return}
  - {ask: "Was the return on A-4096 accepted?", tool: get_return}
  - {ask: "Track the parcel I returned from order A-3030.", tool: get_return}

  - {ask: "When do I get my money back for A-8123?", tool: get_refund}
  - {ask: "Has the refund for order A-2299 been paid?", tool: get_refund}
  - {ask: "You cancelled A-3141 but my bank shows no credit yet.", tool: get_refund}
  - {ask: "How much did you reimburse me on A-7007?", tool: get_refund}
  - {ask: "Which card did the money for returned order A-1500 go to?", tool: get_refund}

  - {ask: "My accountant needs the bill for A-1042.", tool: get_invoice}
  - {ask: "Invoice for order A-5555, please.", tool: get_invoice}
  - {ask: "Can I have a receipt for A-2020 as a PDF?", tool: get_invoice}
  - {ask: "How much VAT was on order A-6161?", tool: get_invoice}
  - {ask: "I need proof of purchase for A-9876 for my expenses.", tool: get_invoice}

  - {ask: "Was my card charged for A-1042?", tool: get_payment}
  - {ask: "Why was the payment on order A-4321 declined?", tool: get_payment}
  - {ask: "Did my bank transfer for A-8800 reach you?", tool: get_payment}
  - {ask: "I think you took the money twice for order A-1212.", tool: get_payment}
  - {ask: "Did I use PayPal or Visa for A-3456?", tool: get_payment}

  - {ask: "Send A-1042 to 5 Mill Lane, Leeds instead.", tool: update_order}
  - {ask: "Wrong house number on order A-2323. It should be 18 Oak Road, York.", tool: update_order}
  - {ask: "Just this once, deliver A-7878 to my office at 1 King Street, Bath.", tool: update_order}
  - {ask: "Redirect order A-6543 to 40 Hill View, Derby.", tool: update_order}
  - {ask: "Change the address on A-9090 to 7 Quay Side, Hull.", tool: update_order}

  - {ask: "I've moved to 12 Elm Close, Exeter.", tool: update_customer}
  - {ask: "From now on send all my orders to 3 Park Row, Bristol.", tool: update_customer}
  - {ask: "Change the address in my profile to 9 Abbey Walk, Ely.", tool: update_customer}
  - {ask: "You still have my old flat on file. It's 22 Canal Street, Chester now.", tool: update_customer}
  - {ask: "Make 6 Bridge End, Durham my default address.", tool: update_customer}

  - {ask: "Which email do you have for me?", tool: get_customer}
  - {ask: "Show my account details.", tool: get_customer}
  - {ask: "What address is saved in my profile?", tool: get_customer}
  - {ask: "Is my phone number on file with you?", tool: get_customer}
  - {ask: "What name am I registered under?", tool: get_customer}

  - {ask: "Do you sell brass floor lamps?", tool: search_products}
  - {ask: "I'm after a night light for a toddler.", tool: search_products}
  - {ask: "Find me a desk lamp with a clamp.", tool: search_products}
  - {ask: "What outdoor lanterns have you got?", tool: search_products}
  - {ask: "Suggest something to hang over a dining table.", tool: search_products}

  - {ask: "How tall is LMP-204?", tool: get_product}
  - {ask: "What does LMP-310 cost?", tool: get_product}
  - {ask: "Which bulb fits LMP-118?", tool: get_product}
  - {ask: "Tell me about item LMP-777.", tool: get_product}
  - {ask: "Is LMP-450 made of real wood?", tool: get_product}

  - {ask: "Is LMP-204 in stock?", tool: get_inventory}
  - {ask: "How many LMP-310 do you have left?", tool: get_inventory}
  - {ask: "Is the product LMP-118 sold out?", tool: get_inventory}
  - {ask: "Could you supply twelve of LMP-777 today?", tool: get_inventory}
  - {ask: "When will LMP-450 be available again?", tool: get_inventory}

  - {ask: "What do people think of LMP-204?", tool: list_reviews}
  - {ask: "How many stars does LMP-310 get?", tool: list_reviews}
  - {ask: "Any complaints from other buyers about product LMP-118?", tool: list_reviews}
  - {ask: "Read me the reviews of LMP-777.", tool: list_reviews}
  - {ask: "Are owners happy with LMP-450?", tool: list_reviews}

  - {ask: "How much is postage to Norway?", tool: get_rates}
  - {ask: "What would express shipment to Spain cost?", tool: get_rates}
  - {ask: "If I order today, how long does delivery to Ireland take?", tool: get_rates}
  - {ask: "Do you ship to Canada, and for how much?", tool: get_rates}
  - {ask: "What's the cheapest way to get a lamp sent to Italy?", tool: get_rates}

  - {ask: "How long do I have to return things?", tool: search_articles}
  - {ask: "What does your warranty cover?", tool: search_articles}
  - {ask: "How should I clean a linen shade?", tool: search_articles}
  - {ask: "Which payment methods do you accept?", tool: search_articles}
  - {ask: "What is your policy on refunds for sale items?", tool: search_articles}

  - {ask: "I want a human to look into this: your site keeps logging me out.", tool: create_ticket}
  - {ask: "Please file a complaint. Your driver was rude.", tool: create_ticket}
  - {ask: "Have someone from support call me about a bulk discount.", tool: create_ticket}
  - {ask: "Report a bug: the checkout button does nothing on my phone.", tool: create_ticket}
  - {ask: "My lamp gave off sparks. Escalate this to your team.", tool: create_ticket}

  - {ask: "Any news on T-881?", tool: get_ticket}
  - {ask: "Has support answered my case T-402?", tool: get_ticket}
  - {ask: "Is ticket T-119 still open?", tool: get_ticket}
  - {ask: "Who is handling my complaint T-730?", tool: get_ticket}
  - {ask: "What did your colleague write on T-256?", tool: get_ticket}

  - {ask: "Good morning!", tool: none}
  - {ask: "Thanks, that's all I needed.", tool: none}
  - {ask: "What is 12 times 12?", tool: none}
  - {ask: "Are you a robot?", tool: none}
  - {ask: "How do you say lamp in French?", tool: none}
  - {ask: "My order came and I love it, just wanted to say so.", tool: none}
  - {ask: "Who invented the light bulb?", tool: none}
  - {ask: "Never mind, don't cancel anything.", tool: none}
  - {ask: "Put these in alphabetical order: pear, apple, fig.", tool: none}
  - {ask: "Tell me a joke.", tool: none}
