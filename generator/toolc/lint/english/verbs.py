"""The verbs that descriptions open with, and their forms."""

from toolc.lint.english.text import singular, word_set

# Read as a verb at the start of a description, unless what follows shows otherwise.
VERBS = word_set("""
    abandon abort accept accrue accumulate achieve acknowledge acquire act activate adapt add
    adjudicate adjust administer admit adopt advance advertise advise aggregate align allocate allot
    allow alter amend analyse analyze animate annotate announce answer append apply appoint appraise
    approve archive arm arrange ascertain ask assemble assert assess assign assist associate assume
    attach attempt attest augment authenticate automate avoid await bake ban begin bind blend block
    blur boost boot bootstrap borrow brainstorm break bring broadcast browse build bump burn buy
    bypass calculate calibrate call cancel capture carry cast catch cease change charge chat check
    choose chunk cite claim clarify clean clear click clone close coerce collapse collect combine
    come commit communicate compare compile complete compose compress compute concatenate conclude
    condense conduct configure confine confirm connect consolidate construct consult consume contain
    continue contribute convert convey copy correct correlate count craft crawl create crop curate
    cut debug decide decipher declare decline decode decommission decompress decrease decrement
    decrypt deduce deduct dedupe deduplicate define delegate delete deliver demonstrate demote deny
    depict deploy deprecate dequeue derive describe designate destroy detach detect determine
    develop diagnose dial diff dig digest disable disallow disassociate disburse discard disclose
    disconnect discover dislike dismiss dispatch display dispose dissociate distill distribute
    divide do downgrade download downsample drag drain draw drill drop dump duplicate earn echo edit
    eject elect elevate elicit eliminate embed emit employ empty emulate enable encode encrypt end
    endorse enforce engage enhance enjoy enlist enqueue enrich enrol enroll ensure enter enumerate
    equip erase escalate escape establish estimate evaluate evict examine exchange exclude execute
    exit expand expel expire explain explore export expose expunge extend extract facilitate fail
    favorite fetch fill filter find finish fire fit fix flatten flip flush focus fold follow force
    forecast forget fork format forward freeze fulfil fulfill fuse gain gather generate geocode
    geolocate get give glob go grab grade grant grep grow guess halt handle hang harvest heal hear
    help hide highlight hire hit hold hover identify ignore immerse impersonate implement import
    improve include increase increment indicate infer inform ingest inherit init initiate inject
    inquire insert inspect install instantiate instruct integrate interact intercept interpolate
    interpret interrogate interrupt introduce introspect invalidate invent invert investigate invite
    invoke isolate iterate join judge jump keep kick kill launch lay lead learn leave lend let lift
    link lint list listen load locate lock login logout look lookup lose lower maintain make manage
    manipulate map mark mask match measure meet merge migrate mint mirror mix moderate modify
    monitor mount move multiply mutate mute narrow navigate negotiate nominate notify obfuscate
    observe obtain offer offload omit onboard open operate opt orchestrate override overwrite pad
    paginate paint paraphrase parse pass paste patch pause pay peek perform permit persist peruse
    pick pin ping pinpoint pivot place play plot poll pop populate pose post predict prepare prepend
    present preserve press prevent preview print probe proceed process produce prolong promote
    pronounce proofread propagate propose protect prove provide provision provoke prune publish pull
    purchase purge push put query quit raise rank reach react read reboot recall receive recommend
    reconcile recover recycle redact redeem redirect redline reduce refer refine reflect refresh
    refund refuse register regress rehearse reimburse reinstate reject relay release relocate
    remediate remember remind remit remove render renew rent repair repeat rephrase replace
    replicate reply represent reproduce request rerun rescind rescue research reserve reset resolve
    respond restore restrict resume retain retire retract retrain retrieve retry return reveal
    reverse revert review revise revive revoke rewind roll rollback rotate round run save say
    scaffold scale scan schedule scrape scroll seal search see seek select sell send separate serve
    set settle setup share shift ship shorten show shrink shuffle shut shutdown sign simulate sketch
    skip sleep smooth snap snooze solve sort spawn speak specify spell spend spin split spot squash
    squeeze start stash stay steer stop store stream strip submit subscribe substitute subtract
    suggest supply suppress suspend sustain swap sweep swing swipe switch sync take talk tally tap
    teach tear tell terminate test think throw tidy toggle touch trace track train transact
    transcode transcribe transfer transform translate transmit transpose traverse trawl trigger trim
    truncate try tune turn tweak uncover undo unveil update upgrade upload upscale upsert validate
    vary verify view visit void vote wait wake walk warn watch weigh widen win wipe withdraw wrap
    write yield zip zoom
""")

# More often a noun or an adjective in first place, so a verb only when an object plainly follows.
NOUNS_TOO = word_set("""
    access account address alert alias approximate attribute audit author average award back backup
    balance batch benchmark bid bill blacklist book bookmark branch bridge budget bundle cache
    catalog cause challenge chart checkout cluster code color comment compact contact contract
    control coordinate cost credit date debit deposit design detail direct dispute document draft
    drive email experience experiment face fax feature feed file flag form frame fund graph group
    guide hash hook host image index input interface invoice issue key label lease license like
    limit log mail message mock model name network note number order outline output overlay pack
    package page pair park partition phone pipe plan point position power practice price profile
    program project prompt proxy quarantine question queue quote rate reason record reference report
    reward route sample scope score screen screenshot secure seed segment service shape shop signal
    signup size slice snapshot source stack stage star state step stock structure study style sum
    support surface survey tag tail target template text ticket time top total trade transition
    transport trash travel triage trust tweet type value version whitelist work
""")

_PREFIXES = ("re", "un", "de", "pre", "auto", "dis", "over", "bulk", "batch", "co", "up", "down")
_LOOK_LIKE_VERBS = word_set("""
    accurate adequate affiliate alternate amplify appropriate bitrate bitwise candidate certificate
    climate concise corporate cruise decay discount downstream downtime elementwise enterprise
    exercise expertise franchise graduate immediate intermediate interstate legitimate likewise
    mandate merchandise netlify otherwise overtime overview pairwise precise preface prefix premise
    preset private remark resort resource shopify spotify stepwise sunrise surprise syndicate
    template ultimate upstream uptime
""")


def is_verb(word: str) -> bool:
    """Return whether a lower-case word is a plain verb that is seldom anything else."""
    if word in VERBS:
        return True
    if word in NOUNS_TOO or word in _LOOK_LIKE_VERBS:
        return False
    if len(word) > 6 and word.isalpha() and word.endswith(("ize", "ise", "ify", "ate")):
        return True
    if "-" in word:
        first, *_, last = word.split("-")
        # "Bulk-create", "double-click" and "look-up", but not "read-only" or "end-to-end".
        if first in VERBS:
            return last in ("up", "in", "out", "down", "off") or word.count("-and-") == 1
        return is_verb(last) or (first in _PREFIXES and last in NOUNS_TOO)
    rests = [word.removeprefix(prefix) for prefix in _PREFIXES if word.startswith(prefix)]
    return any(rest in VERBS or rest in NOUNS_TOO for rest in rests)


def plain_form(word: str) -> str:
    """Turn "searches" into "search". Any other form comes back as it is."""
    if word.endswith("s") and not (word in VERBS or word in NOUNS_TOO):
        for candidate in (singular(word), word[:-1], word[:-2] if word.endswith("es") else ""):
            if is_verb(candidate) or candidate in NOUNS_TOO:
                return candidate
        return singular(word)
    return word
