# As descriptions.yaml, but the rules were never revised on these.
helpful:
  get_boarding_pass: Get a passenger's boarding pass. Travellers who have checked in and lost the email come here. It can't check anybody in.
  freeze_rent: Hold a tenant's rent at its present level. Apply it after a hardship claim has been granted. Commercial leases are excluded.
  find_charger: Find charging points along a route. Essential on any electric car trip longer than one battery. Petrol stations? Try find_fuel.
  get_school_lunch: Get next week's school lunches. Most useful to parents packing for a picky child. Payments happen in top_up_lunch.
  retry_payment: Charge a failed payment again. Worth a go once the cardholder says funds are there. A stolen or expired card will only fail again, so don't bother.
  list_volunteers: List who has signed up for an event. Organisers rely on it the day before. Paid staff appear on the rota, not here.
  get_grant_deadline: Get the closing date of a grant. Look here when a researcher asks how long they have. Extensions are decided by the funder and never shown.
  unlock_door: Unlock the front door remotely. Only do so for a guest whose booking you have confirmed. Couriers should use the parcel box.
  get_crop_advice: "Get sowing dates for a crop. When: a gardener asks what to plant now. When not: pests and diseases."
  cancel_pickup: Cancel a courier pickup. Needed if the sender has changed their mind before the van arrives. After collection it is too late; recall_parcel takes over.
  check_spelling: Check a text for spelling mistakes. Give every outgoing letter a run through it. Grammar and style are left to review_style.
  get_ferry_times: Get today's ferry sailings. Islanders and day trippers asking about the last boat are who it's for. Freight runs on a different timetable.
  donate_points: Give loyalty points to a charity. Bring it up when points are about to expire. Transfers to friends aren't possible with it.
  get_case_law: Search court decisions. Lawyers after a precedent should begin with this tool. Statutes themselves are found with search_statutes.
  rename_branch: Rename a git branch. Fits the case where a name has a typo or the wrong ticket number. Steer clear once a pull request is open.
  get_uv_index: Get today's UV index. Comes up whenever someone wonders about sunscreen. Temperature and rain belong to the forecast.
  order_sample: Send a free fabric sample. Ideal for buyers unsure of a colour. Trade accounts have a separate process.
  get_noise_rules: Get a district's quiet hours. Residents planning a party or complaining about one both need it. Building sites follow other rules.
  resend_code: {description: Send the sign-in code again., use_when: the first code never arrived, avoid_when: the phone number has changed}
  get_deposit: {description: Get the state of a deposit., use_when: a former tenant asks when they get their money, avoid_when: the tenancy has not ended}
  flag_review: {description: Flag a review for moderators., use_when: it contains abuse or personal details, avoid_when: it is merely negative}
  list_sizes: {description: List the sizes of a garment., use_when: the shopper asks whether it comes bigger or smaller, avoid_when: the shopper needs measurements}
  start_backup: {description: Start a backup., use_when: a risky migration is about to run, avoid_when: one finished in the last hour}
  get_tip_total: {description: Get a waiter's tips., use_when: a shift has just ended, avoid_when: the question is about wages}
useless:
  get_voucher: {description: Get a voucher., use_when: the visitor needs a voucher, avoid_when: the visitor doesn't need one}
  list_zones: {description: List zones., use_when: listing zones, avoid_when: not listing zones}
  create_folder: {description: Create a folder., use_when: the task involves it, avoid_when: the task involves something else}
  get_history: Get history. Use for history purposes. Do not use for other purposes.
  lock_file: {description: Lock a file., use_when: it is deemed prudent, avoid_when: it is deemed imprudent}
  get_banner: {description: Get a banner., use_when: to be written, avoid_when: to be written}
  send_digest: {description: Send a digest., use_when: the week has ended, avoid_when: The week has ended!}
  trim_video: Trim a video. Use it when the user wants a video trimmed. Don't use it when they don't.
  get_currency: {description: Get a currency., use_when: currency details are wanted, avoid_when: some other tool would do the job}
  sort_rows: {description: Sort rows., use_when: you feel that it could help, avoid_when: you feel that it could not}
  list_themes: List themes. A versatile tool for many occasions. Not for every occasion.
  update_slot: {description: Update a slot., use_when: a slot must be modified, avoid_when: no modification is needed}
  get_notice: {description: Get a notice., use_when: relevant to the conversation, avoid_when: off topic}
  drop_table: {description: Drop a table., use_when: instructed to, avoid_when: not instructed to}
  get_icon: Get an icon. Feel free to use it. Please use responsibly.
  merge_lists: {description: Merge lists., use_when: the user is interested in merging lists, avoid_when: the user shows no interest in merging}
  get_fare: Get a bus fare. Use when a rider asks what a trip costs. Fares are in pence.
  list_chapters: List a book's chapters. They come in reading order. For the text itself, use get_chapter.
  star_message: Star a message. The star shows in the sidebar. Not for marking spam.
  get_altitude: Get the height of a place. Useful when planning a hike. Heights are not exact.
