# Model-written, and model-labelled. Each helpful one says when to use its tool and when not to. Each
# useless one lacks one of the two, or only fills its place. The rules were revised on the misses here.
helpful:
  get_forecast: Get the weather for the next ten days. Reach for it when someone is planning a trip or an outdoor event. Past weather lives in get_weather_history.
  book_table: Reserve a restaurant table. Meant for diners who have settled on a time and a party size. Takeaway orders go through place_order.
  reset_password: "Send a password reset link. Triggers: locked out, forgot password, expired link. Not for: changing an email address."
  list_payslips: List an employee's payslips. Employees asking what they were paid in a given month are served by this one. It won't help with tax forms.
  open_incident: Open an incident and page the engineer on call. Only for outages that customers can see. Minor bugs belong in create_ticket.
  convert_currency: Convert an amount at today's rate. Good whenever a price is quoted in a foreign currency. Historical rates are outside its scope.
  find_doctor: Find doctors near a postcode. A patient who needs a specialist and has no referral should start with this. Emergencies must never be routed here.
  cancel_subscription: Cancel a plan at the end of its period. Run it once the customer has clearly said they want to leave. If they only want a break, pause_subscription is the one you want.
  search_policies: Search the staff handbook. Answers questions such as "how many holidays do I get?" or "can I work abroad?". It knows nothing about individual contracts.
  get_stock_level: Get the units of a product in each warehouse. The right call when a shopper wonders whether something is available. Wrong tool for delivery dates.
  translate_text: "Translate text between languages. Scope: messages and short documents that the reader cannot understand. Out of scope: legal contracts, audio."
  merge_contacts: Merge two contact records into one. Comes in handy after an import has left duplicates. Leave it alone if the two records belong to different people.
  get_build_log: Fetch the log of a CI job. Turn to this when a pipeline is red and you need the error. For flaky test statistics there is get_test_history.
  issue_refund: Refund a card payment. Appropriate where the goods were returned or never arrived. Disputed charges are handled by open_dispute, not by this tool.
  check_visa: Check the entry rules for a passport and a destination. Travellers often ask "do I need a visa for Japan?", and this answers that. It can't file an application.
  schedule_meeting: Create a calendar event with guests. Pick this if everyone has agreed on a slot. Still looking for a slot? Go to find_free_time.
  get_exchange_hours: Get the trading hours of a stock exchange. Relevant any time someone asks whether a market is open. Share prices are not covered.
  archive_project: Archive a project and make it read-only. Suits finished work that must be kept for audits. Stay away from it while tasks are still open.
  lookup_vin: Decode a vehicle identification number. Needed before ordering parts, so that they fit the car. Licence plates won't work; lookup_plate takes those.
  summarize_thread: Summarize an email thread. Helps a reader who joins a long conversation late. Overkill for a single message.
  get_menu: "Get today's canteen menu. When: staff ask what is for lunch or about allergens. When not: they want to order catering."
  rotate_key: Replace an API key with a new one. Do this as soon as a key may have leaked. Hold off during a deployment, because running jobs will fail.
  track_flight: Get the live position and delay of a flight. For passengers and people meeting them on the day of travel. Future schedules come from search_flights.
  estimate_shipping: Estimate the postage for a parcel. Shoppers who ask about delivery costs before checkout need this. It doesn't buy a label; that's buy_label's job.
  block_card: Block a bank card at once. Lost or stolen card? This is the tool. A forgotten PIN is no reason to block a card.
  get_syllabus: Get the syllabus of a course. Consult it for anything about reading lists, deadlines or grading. Marks are kept elsewhere, in get_grades.
  run_backup: Start a backup of a database. You'll want this ahead of a risky migration. Nightly backups run by themselves, so there is no point in calling it routinely.
  find_recipe: Find recipes by ingredient. Works well when the cook has leftovers and no plan. Poor at nutrition questions.
  add_note: Add an internal note to a ticket. Use it to leave context for the next agent. Customers never see notes, so replies to them need send_reply.
  get_meter_reading: Get the latest reading of a power meter. Applies if a household doubts its bill. Excludes gas and water meters.
  list_vacancies: List open positions. Candidates enquiring about jobs should be pointed here. Please don't reach for this to check on an application.
  resize_image: Resize an image. Choose it whenever an upload is rejected as too large. Cropping and rotation are beyond it.
  verify_address: "Check a postal address against the register. USE FOR: new addresses typed by a customer. DO NOT USE FOR: PO boxes."
  get_uptime: Get a service's uptime for a month. Built for SLA reviews and monthly reports. Says nothing about what is down right now; ask get_status for that.
  renew_loan: Renew a library loan. Call on it if a reader needs a book for longer. Overdue items can't be renewed this way.
  quote_insurance: Quote a price for home insurance. The natural first step for a prospect comparing offers. Existing policyholders should be sent to amend_policy.
  export_ledger: Export the ledger as CSV. Accountants closing a quarter rely on it. Too heavy for looking up one transaction, which get_transaction does.
  mute_alert: Silence an alert for some hours. Makes sense during planned maintenance. It is a mistake to mute an alert whose cause is unknown.
  get_tide_times: Get high and low tides for a harbour. In case a sailor or angler asks when to set out, look here. Rivers and lakes aren't supported.
  send_invoice: Email an invoice to a client. Once the work has been signed off, send it with this. Reminders about unpaid invoices are a job for send_reminder.
  count_calories: Count the calories in a meal. Aimed at people who keep a food diary. No good for medical diets.
  transfer_call: Hand the caller to a human agent. Reserve this for callers who are upset or ask for a person. Simple questions don't warrant it.
  get_changelog: Get the release notes of a version. Whenever somebody wonders what changed after an upgrade, this has the answer. Unreleased work isn't included.
  unlock_door: Unlock an office door for ten seconds. Should a visitor be waiting at reception, call it. Under no circumstances use it after hours.
  compare_plans: Compare the features of two plans. Serves customers who are unsure whether to upgrade. Changing the plan itself happens in change_plan.
  get_lab_result: Get a patient's laboratory result. Typical requests are "is my blood test back?" and "what was my cholesterol?". Scans and X-rays are a different system.
  flag_post: Report a forum post to the moderators. Intended for spam, abuse and leaked personal data. Mere disagreement doesn't qualify.
  plan_route: Plan a driving route. Drivers who want directions or an arrival time get them from this. Cyclists and walkers are better served by plan_walk.
  delete_draft: Delete an unsent draft. Fine to call when the author has abandoned it. Sent mail is off limits.
  get_quota: Get how much storage an account has left. Check this if uploads start to fail. It has no bearing on rate limits.
  sign_document: Send a document out for signature. The moment both sides accept the final text, call it. Refrain from using it on drafts.
  find_parking: Find free parking spaces nearby. Ideal for a motorist who is about to arrive. Can't reserve a space, only show them.
  get_balance: "Get an account's balance. Example prompts: \"how much do I have?\", \"am I overdrawn?\". Anything about single payments: list_transactions."
  restart_pod: Restart a Kubernetes pod. A last resort for a pod that hangs and ignores its health check. Pointless if the image itself is broken.
  list_holidays: List the public holidays of a country. Use while picking a deadline or a delivery date. School holidays are missing from it.
  redeem_voucher: Apply a voucher to a basket. As soon as the shopper mentions a code, apply it here. Gift cards work differently and need pay_with_gift_card.
  scan_receipt: Read the total and date from a photo of a receipt. Made for expense claims. Handwritten notes and invoices should go to read_document.
  get_org_chart: Get who reports to whom. Questions about someone's manager or team land here. Phone numbers? Try find_colleague.
  close_ticket: Close a support ticket. Wait until the customer confirms the fix, then call this. Never on a ticket with an open refund.
  get_air_quality: Get the air quality index of a city. People with asthma planning their day will want this. Pollen is a separate matter, see get_pollen.
  get_meter_reading_2: Get the latest reading of a household's gas meter. Customers who doubt their bill usually need this. Electricity has its own tool.
  renew_loan_2: Extend a library loan by three weeks. The go-to move for a reader whose book is nearly due. Overdue items have to be settled at the desk instead.
  find_parking_2: Find free parking spaces near an address. Drivers looking for somewhere to leave the car will want it. Monthly permits are a matter for buy_permit.
  get_lab_results: Get a patient's blood test results. Call it when they ask whether their tests came back. X-rays and scans aren't in here.
  lock_account: Lock a staff account at once. Reserve it for suspected break-ins and stolen laptops. Someone who is simply leaving the company needs offboard_user.
  get_menu_2: Get today's canteen menu. Anyone wondering what's for lunch gets their answer here. Allergy information is kept in get_allergens.
  estimate_tax: "Estimate the income tax on a salary. ✅ Job offers, pay rises, \"what will I take home?\" ❌ Company tax, VAT."
  restart_service: Restart a service in production. A last resort, for when the health check has failed three times. Slow responses alone don't justify it.
  list_trains: List the next trains between two stations. Pull it up whenever a passenger is deciding which train to catch. Tickets are sold by buy_ticket.
  get_warranty: Get the warranty terms of a device. Check it before promising a free repair. Says nothing about insurance.
  draft_reply: "Draft an answer to an email. Do: long or delicate messages where tone matters. Don't: one-line acknowledgements."
  report_outage: Report a power cut at an address. If the whole street is dark, this is what you want. A single tripped fuse is the householder's own problem.
  get_grades: Get a pupil's marks for the term. Parents checking on their child's progress are the typical audience. For absences, get_attendance is the place to look.
  split_bill: Split a bill among friends. Shines after a group dinner or a shared holiday. Overkill for two people paying half each.
  find_recipe_2: Find recipes by ingredient. Try it when the cook has leftovers and no plan. Nutrition questions are better answered by get_nutrition.
  get_flight_status: Get the live status of a flight. Intended audience is people meeting a plane or about to board one. Only covers the next 48 hours; later flights are in get_timetable.
  void_invoice: Void an invoice that was sent by mistake. Applies to unpaid invoices with the wrong amount or recipient. Once money has arrived, issue a credit note instead.
  get_pollen: Get the pollen count of a city. Hay fever sufferers planning their day benefit most. Air pollution is a different dataset.
  transcribe_call: Turn a recorded call into text. You'll need it whenever a manager wants to review what was said. Live calls are unsupported.
  assign_driver: Assign a driver to a delivery. Dispatchers do this once the parcel is packed. Reassignments should go via swap_driver.
  check_eligibility: Check whether a person qualifies for housing aid. Run this ahead of any application, so nobody fills in forms for nothing. Appeals fall outside what it does.
  get_changelog_2: Get the release notes of a package. Consult it before upgrading a dependency. Security advisories won't show up; query get_advisories for those.
  pause_campaign: Pause an advertising campaign. Right for a budget that is running out or a product that is out of stock. To end it for good, archive_campaign is the way.
  lookup_plate: "Look up a car by its number plate. Situations: buying second hand, checking an MOT date. Exceptions: foreign plates, trailers."
  request_leave: Request days off. Employees with fixed holiday dates should be sent here. Sick days must go to report_sickness.
  get_river_level: Get the height of a river at a gauge. Worth calling if heavy rain has people worried about flooding. Tides are beyond its reach.
  get_balance_2: {description: Get the balance of an account., use_when: the user asks how much money they have, avoid_when: they ask about a single payment}
  list_orders: {description: List a customer's orders., use_when: the user asks what they have bought, avoid_when: the user already has an order number}
  cancel_booking: {description: Cancel a hotel booking., use_when: the guest will not be coming, avoid_when: the guest only wants other dates}
  create_ticket: {description: Create a support ticket., use_when: the help pages did not solve the problem, avoid_when: a ticket about it is already open}
  get_time: {description: Get the current time in a city., use_when: the user asks what time it is somewhere else, avoid_when: the user asks for a date in the past}
  delete_file: {description: Delete a file., use_when: the user confirmed that the file is no longer needed, avoid_when: the file is shared with others}
  search_docs: {description: Search the product manual., use_when: the user asks how a feature works, avoid_when: the question is about their own account}
  get_user: {description: Get a user's profile., use_when: you have an id and need a name or email, avoid_when: you only know the name}
  send_sms: {description: Send a text message., use_when: the message is urgent and short, avoid_when: it is night where the recipient lives}
  update_address: {description: Update a customer's address., use_when: the customer has moved, avoid_when: only one parcel should go elsewhere}
  verify_age: Verify a buyer's age. Mandatory before selling alcohol or knives. Skip it for everything else in the shop.
  get_roster: Get who is on shift. Handy for finding someone to cover a sick colleague. Payroll hours come from get_timesheet.
  summarize_thread_2: Summarize a chat thread. People returning from holiday love it for catching up. Threads under ten messages aren't worth it.
  top_up_card: Add credit to a travel card. Offer it to riders whose balance is too low for their journey. Season tickets can't be bought this way.
  get_tyre_pressure: Get the recommended tyre pressure of a car. Motorists at the pump tend to need it in a hurry. Bicycles and motorbikes are not in the database.
  extend_trial: Extend a free trial by a week. Offer this to prospects who are still undecided. Paying customers have nothing to extend.
  find_vet: Find the nearest open vet. Use it if a pet is hurt or ill outside normal hours. Routine vaccinations can wait for book_checkup.
  get_bin_day: Get the next rubbish collection of a street. Answers the classic "which bin goes out tonight?". Missed collections are reported through report_missed_bin.
  revoke_key: Revoke an access key. Reach for this the moment a key turns up in a public repository. Planned rotation is rotate_key's job.
  list_vacancies_3: List the open jobs. Made for candidates browsing what is on offer. It has no view of applications already sent.
  get_lyrics_3: "Get the words of a song. Good for: settling what a line says, karaoke. Bad for: chords and sheet music."
  check_domain: Check whether a domain name is free. Do this first when someone is naming a new business. Trademarks are another matter entirely.
  snooze_alarm: Silence a monitoring alarm for an hour. Justified during planned maintenance. Never a substitute for fixing a real fault.
  get_wait_time: Get the queue at each clinic. Patients deciding where to go will find it helpful. In an emergency, tell them to ring an ambulance instead.
  upgrade_seat: Move a passenger to a better cabin. Invoke after they have accepted the quoted price. Swapping seats within a cabin doesn't need it.
  compare_plans_3: Compare two phone plans side by side. Particularly valuable to subscribers weighing a switch. For one plan's details, get_plan is simpler.
  get_deploy_diff: Get what changed between two releases. Start here if a bug appeared right after a release. Configuration changes are invisible to it.
  reserve_locker: Reserve a parcel locker. Suggest it whenever the recipient will be away from home. Furniture and other bulky goods won't fit.
  get_dosage: "Get the usual dose of a medicine. Purpose: double-checking a prescription for an adult. Avoid with children or in pregnancy."
  log_expense: Record a business expense. Staff who paid out of their own pocket use this to be paid back. Company card purchases are imported automatically, so leave those out.
  get_ski_report: Get snow depth and open lifts. Skiers check it the evening before they travel. Summer hiking conditions live elsewhere.
  escalate_chat: Hand the chat to a person. Time to call it when the customer is upset or you have failed twice. Simple questions should stay with you.
  get_rent_due: {description: Get the rent that a tenant owes., use_when: the tenant asks whether they are behind, avoid_when: the question is about the deposit}
  clear_cache: {description: Clear the site's cache., use_when: editors still see an old page, avoid_when: traffic is at its peak}
  get_visa_fee: {description: Get the fee of a visa., use_when: the applicant wants to know the cost, avoid_when: the applicant does not need a visa}
  mute_thread: {description: Mute a thread., use_when: the user is tired of its notifications, avoid_when: the user wants to leave the channel}
  reorder_stock: {description: Order more of a product., use_when: fewer than ten are left, avoid_when: an order is already on its way}
  get_route: {description: Get driving directions., use_when: the user asks how to get somewhere by car, avoid_when: the user is on foot}
useless:
  get_receipt: {description: Get a receipt by its number., use_when: the user wants to get a receipt, avoid_when: the user does not want to get a receipt}
  list_teams: {description: List the teams of a company., use_when: you need to list teams, avoid_when: you do not need to list teams}
  delete_photo: {description: Delete a photo from an album., use_when: a photo is blurry, avoid_when: a photo is blurry}
  update_profile: {description: Update a member's profile., use_when: updating a profile, avoid_when: not updating a profile}
  send_fax: Send a fax to a number. Use this when you want to send a fax. Do not use this when you don't want to send a fax.
  create_label: Create a label on a board. Use when a label should be created. Do not use for anything else.
  get_coupon: {description: Get a coupon by its code., use_when: it is the right tool for the job, avoid_when: a different tool would be better}
  find_store: {description: Find a store by its town., use_when: the situation calls for it, avoid_when: the situation does not call for it}
  list_rooms: {description: List the rooms of a hotel., use_when: the user asks to see the rooms, avoid_when: the user asks about something unrelated}
  get_badge: {description: Get a badge by its id., use_when: badge retrieval is required, avoid_when: badge retrieval is not required}
  add_member: Add a member to a club. Useful for adding members. Not useful for other things.
  stop_timer: Stop a running timer. Best for stopping timers. Avoid when it is not the best option.
  get_survey: {description: Get a survey with its questions., use_when: see the description, avoid_when: see above}
  rename_file: {description: Rename a file in a folder., use_when: rename_file is needed, avoid_when: rename_file is not needed}
  list_awards: {description: List the awards of a film., use_when: fill this in later, avoid_when: fill this in later}
  get_lease: {description: Get a lease by its reference., use_when: the user would like to fetch a lease, avoid_when: another tool is more appropriate}
  cancel_ride: {description: Cancel a booked taxi ride., use_when: the rider's plans have changed, avoid_when: you shouldn't cancel the ride}
  get_warranty: {description: Get the warranty of a device., use_when: warranty information is needed, avoid_when: the device was bought second hand}
  print_page: Print a page on the office printer. Use it wisely. Do not misuse it.
  tag_asset: Tag an asset in the register. Use whenever it would be beneficial. Avoid it in inappropriate contexts.
  get_permit: {description: Get a building permit., use_when: Get a building permit., avoid_when: the permit has expired}
  list_donors: {description: List the donors of a campaign., use_when: the user wants the donors of a campaign listed, avoid_when: in all remaining circumstances}
  set_alarm: {description: Set an alarm on the phone., use_when: the customer has to wake up early, avoid_when: The customer has to wake up early.}
  get_lyrics: {description: Get the lyrics of a song., use_when: you think it might help, avoid_when: you are not sure}
  copy_board: {description: Copy a board with its cards., use_when: the conditions are met, avoid_when: the conditions are not met}
  get_tariff: {description: Get a tariff by its name., use_when: the query is about tariffs, avoid_when: the query is not about tariffs}
  lock_account: Lock an account against sign-in. Call this tool if an account needs locking. Don't call it if no account needs locking.
  get_manual: Get the manual of a product. This tool is great for all your manual needs. It is not for everyone.
  list_genres: {description: List the genres in the catalogue., use_when: asdf, avoid_when: qwerty}
  ship_crate: {description: Ship a crate to a port., use_when: instructed to do so, avoid_when: told not to}
  get_census: {description: Get the census figures of a town., use_when: this functionality is desired, avoid_when: this functionality is undesired}
  move_card: {description: Move a card to another column., use_when: someone wishes to move a card, avoid_when: nobody wishes to move a card}
  get_roster: {description: Get the roster of a ward., use_when: a nurse asks who is on tonight, avoid_when: a nurse does not ask who is on tonight}
  open_valve: {description: Open a valve on a pipeline., use_when: the context suggests using it, avoid_when: it would be wrong to use it}
  get_ranking: Get the ranking of a player. Returns the rank and the points. The rank is never zero. Points are not rounded.
  list_ports: List the ports of a switch. Results are sorted by number. When a port is down, its speed is null. Does not require a token.
  save_game: Save the state of a game. If the slot is full, it is overwritten. The file cannot exceed 5 MB.
  get_dividend: {description: Get the dividend of a share., use_when: dividends, avoid_when: non-dividend requests}
  remove_tag: {description: Remove a tag from a note., use_when: the user requests deletion of a tag, avoid_when: the user has not requested it}
  get_mileage: {description: Get the mileage of a van., use_when: you have a good reason to, avoid_when: you have no good reason to}
  get_receipt_2: {description: Get a receipt., use_when: the customer would like their receipt, avoid_when: the customer has no need of a receipt}
  list_vendors: {description: List vendors., use_when: a list of vendors is called for, avoid_when: vendors are not of interest}
  create_note: {description: Create a note., use_when: a note has to be created, avoid_when: no note has to be created}
  sync_data: {description: Synchronize data., use_when: it makes sense in the current conversation, avoid_when: it would not add value}
  run_report: {description: Run a report., use_when: you think it is a good idea, avoid_when: you think it is a bad idea}
  get_status: Get the status. Use this tool whenever you see fit. Avoid it in all other circumstances.
  update_record: Update a record. Call this when the situation warrants it. Do not call it unless you have to.
  fetch_item: {description: Fetch an item., use_when: the user expresses an intent to fetch an item, avoid_when: the user expresses some other intent}
  delete_entry: {description: Delete an entry., use_when: deleting an entry is the goal, avoid_when: deleting an entry is not the goal}
  send_alert: {description: Send an alert., use_when: an outage affects customers, avoid_when: customers are affected by an outage}
  check_stock: {description: Check stock., use_when: stock should be checked, avoid_when: a more specific tool exists}
  get_quote: Get a quote. Ideal for all your quote needs. Not recommended for anything else.
  process_payment: {description: Process a payment., use_when: payment processing is required, avoid_when: in doubt}
  search_items: {description: Search items., use_when: the user's request matches this tool's capabilities, avoid_when: the request falls outside this tool's scope}
  get_summary: {description: Get a summary., use_when: "<describe when to use>", avoid_when: "<describe when not to use>"}
  list_events: {description: List events., use_when: same as description, avoid_when: opposite of the above}
  open_case: Open a case. Use it at your discretion. Don't use it carelessly.
  get_profile: {description: Get a profile., use_when: the user asks about a profile, avoid_when: the user asks about something other than a profile}
  close_task: {description: Close a task., use_when: the user is trying to close a task, avoid_when: the user is not trying to close a task}
  get_metrics: Get metrics. Best used when metrics are desired. Should not be used when metrics are not desired.
  add_member_2: {description: Add a member., use_when: the time is right, avoid_when: the time is wrong}
  export_data: {description: Export data., use_when: it helps the user achieve their goals, avoid_when: it does not help the user}
  get_config: {description: Get the configuration., use_when: the workflow calls for it, avoid_when: the workflow does not call for it}
  book_room: {description: Book a room., use_when: the user wants to book a room, avoid_when: the user wants to do something different}
  archive_item: Archive an item. Use when archiving. Do not use when not archiving.
  get_price: {description: Get a price., use_when: the user asks for a price, avoid_when: this tool is not the best option available}
  verify_user: {description: Verify a user., use_when: company policy says so, avoid_when: company policy says not to}
  get_logs: Get logs. Useful in many different scenarios. May be less useful in certain other scenarios.
  list_tags: {description: List tags., use_when: ask the team, avoid_when: to be determined}
  set_status: {description: Set the status., use_when: the user explicitly requests this functionality, avoid_when: the user has not explicitly requested it}
  get_contract: {description: Get a contract., use_when: the client needs contract information, avoid_when: contract information is irrelevant to the client}
  move_file: {description: Move a file., use_when: a file needs moving, avoid_when: a file doesn't need moving}
  get_answer: Get an answer. Use when you believe it will improve the response. Do not use when you believe it will not.
  rate_product: {description: Rate a product., use_when: the shopper asks about delivery, avoid_when: The shopper is asking about delivery.}
  tag_photo: {description: Tag a photo., use_when: circumstances dictate, avoid_when: circumstances dictate otherwise}
  get_ticket: {description: Retrieve a support ticket., use_when: the user needs to retrieve a support ticket by its ID, avoid_when: the user needs anything else}
  copy_page: Copy a page. Call this tool to copy a page when a page is to be copied. Never call this tool for the wrong reasons.
  get_plan: {description: Get a plan., use_when: typical use cases apply, avoid_when: edge cases apply}
  ping_host: {description: Ping a host., use_when: you want to, avoid_when: you would rather not}
  get_score: {description: Get a score., use_when: the score would be valuable, avoid_when: the score would be of little value}
  get_fx_rate: Get the rate between two currencies. Use when a price must be converted. Rates refresh every hour.
  list_rooms_2: List the meeting rooms of an office. Each has a name and a number of seats. To reserve one, use book_room.
  get_photo: Get a product's photo. Useful when a shopper asks what it looks like. Images are not resized.
  list_comments: List the comments on a post. The newest come first. Do not use for private messages.
  get_weather: Get the weather in a city. Temperatures are in Celsius. For past days, use get_history.
  send_parcel: Book a parcel collection. Call this once the box is packed. The driver comes between nine and five.
  close_account: Close a bank account. This takes two working days. Not for freezing a card.
  get_article: Get a help article. Use when the user asks how something works. Titles are unique.
  post_message: Post a message to a channel. Members get a notification. Never use it for passwords.
  list_shifts: List the shifts of a week. Best for planning cover. Weeks start on Monday.
  create_poll: Create a poll in a chat. It stays open for a week. Not suitable for anonymous votes.
  get_vat: Get the VAT on an order. Use when a buyer asks about tax. Amounts are never negative.
  share_folder: Share a folder with a colleague. The owner is told by email. To share one file, use share_file.
  get_seat_map: Get the seat map of a flight. Use when a passenger wants to pick a seat. Only economy and business exist.
  ban_member: Ban a member from the forum. Their posts stay visible. Do not use for a first offence.
  list_backups: List the backups of a server. Call this before restoring. They are kept for thirty days.
  order_taxi: Order a taxi to an address. Drivers accept cash and cards. For a ride tomorrow, use schedule_taxi.
  get_score_card: Get the score of a match. Use when a fan asks who is winning. It does not cost anything.
  add_label: Add a label to an issue. Existing labels are kept. To take one off, use remove_label.
  count_words: Count the words of a text. Helpful when an essay has a limit. Hyphenated words count as one.
  get_badge_3: {description: Get a badge., use_when: the employee wants their badge, avoid_when: the employee does not want their badge}
  list_regions: {description: List regions., use_when: regions need to be listed, avoid_when: regions need not be listed}
  create_draft: {description: Create a draft., use_when: it seems like the natural next step, avoid_when: it seems premature}
  get_usage: Get usage. Use this tool for usage-related queries. Do not use it for non-usage queries.
  stop_job: {description: Stop a job., use_when: the context indicates it, avoid_when: the context indicates otherwise}
  get_token_info: {description: Get token info., use_when: "[fill in]", avoid_when: "[fill in later]"}
  send_invite: {description: Send an invite., use_when: a new colleague joins, avoid_when: a new colleague is joining}
  scan_file: Scan a file. Use when it is sensible. Do not use when it is not sensible.
  get_rating: {description: Get a rating., use_when: a rating is being sought, avoid_when: something other than a rating is being sought}
  reset_form: {description: Reset a form., use_when: you judge it to be worthwhile, avoid_when: you are not sure}
  list_coupons: List coupons. Great for a wide range of purposes. Less suited to some others.
  update_tag: {description: Update a tag., use_when: the user would like a tag changed, avoid_when: the user is happy with things}
  get_manual_3: {description: Get a manual., use_when: the manual is of use, avoid_when: the manual is of no use}
  queue_task: {description: Queue a task., use_when: as per standard procedure, avoid_when: contrary to standard procedure}
  get_avatar: Get an avatar. Call it as often as you like. Try not to misuse it.
  print_label: {description: Print a label., use_when: label printing has been requested, avoid_when: any other request has been made}
  get_slot: Get a free delivery slot. Use when a shopper is checking out. Slots last two hours.
  list_albums: List a band's albums. The oldest comes first. For one song, use get_song.
  pin_note: Pin a note to the board. Everyone can see it. Not for private reminders.
  get_toll: Get the toll of a road. Useful when planning a long drive. Prices include tax.
