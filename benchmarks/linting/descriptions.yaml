# Model-written, and model-labelled. Each helpful one says when to use its tool and when not to.
# The second, fourth and every other entry of each list was held out while the rules were written.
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
