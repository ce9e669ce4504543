"""The verbs that descriptions open with, and their forms."""

from toolc.lint.english.text import singular, word_set

# Read as a verb at the start of a description, unless what follows shows otherwise.
VERBS = word_set("""
    abandon abort accept accumulate achieve acknowledge acquire act activate adapt add adjust
    administer admit adopt advance advertise advise aggregate align allocate allow alter amend
    analyse analyze animate annotate announce answer append apply appoint appraise approve archive
    arrange ask assemble assert assess assign assist associate assume attach attempt attest augment
    authenticate automate avoid await bake ban begin bind blend block blur boost boot borrow break
    bring broadcast browse build bump burn buy bypass calculate calibrate call cancel capture carry
    cast cause change charge chat check choose cite claim clean clear click clone close collapse
    collect combine come commit communicate compare compile complete compose compress compute
    concatenate conclude conduct configure confirm connect consolidate construct consult consume
    contain continue contribute convert copy correct correlate count craft crawl create crop curate
    cut debug decide declare decline decode decompress decrease decrement decrypt dedupe deduct
    deduplicate define delegate delete deliver demote deny deploy deprecate dequeue derive describe
    designate destroy detach detect determine develop diagnose dial diff dig disable disallow
    disassociate discard disconnect discover dislike dismiss dispatch display dispose dissociate
    distribute divide do downgrade download drag drain draw drill drop dump duplicate earn echo edit
    eject elevate eliminate embed emit empty emulate enable encode encrypt end enforce engage
    enhance enjoy enqueue enrich enrol enroll ensure enter enumerate erase escalate escape establish
    estimate evaluate evict examine exchange exclude execute exit expand expire explain explore
    export expose extend extract facilitate fail favorite fetch fill filter find finish fire fit
    fix flatten flip flush focus fold follow force forecast forget fork format forward freeze fulfil
    fulfill gain gather generate geocode geolocate get give go grab grade grant guess halt handle
    hang harvest help hide highlight hire hit hold hover ignore impersonate implement import improve
    include increase increment indicate infer inform ingest init initiate inject inquire insert
    inspect install instantiate instruct integrate interact intercept interpolate interpret
    interrupt introduce introspect invalidate invert investigate invite invoke isolate iterate join
    jump keep kick kill launch learn leave lend let lift link lint list listen load locate lock
    login logout look lookup lower maintain make manage manipulate map mark mask match measure meet
    merge migrate mint mirror mix moderate monitor mount move multiply mutate mute narrow navigate
    negotiate nominate observe obtain offer omit onboard open operate opt orchestrate output
    override overwrite paginate paint paraphrase parse pass paste patch pause pay peek perform
    permit persist pick pin ping place play plot poll pop populate post predict prepare prepend
    present preserve press prevent preview print probe proceed process produce promote proofread
    propagate propose protect prove provide provision prune publish pull purchase purge push put
    query quit raise rank reach react read reason reboot recall receive recommend reconcile recover
    recycle redact redeem redirect reduce refine reflect refresh refund refuse register reject relay
    release relocate remediate remember remind remove render renew rent repair repeat replace
    replicate reply represent reproduce request rerun rescind research reserve reset resolve respond
    restore restrict resume retain retire retract retrieve retry return reveal reverse revert review
    revise revoke rewind roll rollback rotate round run save say scaffold scale scan schedule scrape
    screen scroll seal search see seek select sell send separate serve set settle setup share shift
    ship shorten show shrink shuffle shut shutdown sign simulate skip sleep snooze solve sort speak
    spawn spell spend spin split squash start stay stop store stream strip submit subscribe
    substitute subtract suggest supply suppress surface suspend swap sweep swipe switch sync take
    talk tap teach tear tell terminate test think throw toggle touch trace track train transcode
    transcribe transfer transform translate transmit traverse trigger trim truncate try tune turn
    uncover undo update upgrade upload upsert validate view visit void vote wait wake walk warn
    watch wipe withdraw wrap write yield zip zoom
""")

# More often a noun or an adjective in first place, so a verb only when an object plainly follows.
NOUNS_TOO = word_set("""
    access account address alert alias approximate attribute audit author average award back backup
    balance batch benchmark bid bill book bookmark branch bridge budget bundle cache catalog chart
    checkout cluster code color comment compact contact control coordinate cost credit
    date debit deposit design detail direct dispute document draft drive email experience face fax
    feature feed file flag form fund graph group guide hash host image index input interface invoice
    issue key label lease license like limit log mail message mock model name note number order
    outline overlay pack package page pair park partition phone pipe plan point position power price
    profile program project prompt proxy quarantine question queue quote rate record reference
    report reward route sample scope score secure seed segment shop signal signup size slice
    snapshot source stage star state step stock structure study style sum support survey tag tail
    target text time top total trade transition trash travel triage trust tweet type value version
    whitelist blacklist work
""")

_PREFIXES = ("re", "un", "de", "pre", "auto", "dis", "over", "bulk", "batch", "co")
_LOOK_LIKE_VERBS = word_set("""
    enterprise franchise premise merchandise exercise expertise precise concise otherwise pairwise
    bitwise likewise stepwise elementwise sunrise surprise cruise spotify shopify netlify amplify
    resource preset overview overtime remark resort discount decay preface
""")


def is_verb(word: str) -> bool:
    """Say whether a word in lower case is the plain form of a verb that is seldom anything else."""
    if word in VERBS:
        return True
    if word in NOUNS_TOO or word in _LOOK_LIKE_VERBS:
        return False
    if len(word) > 5 and word.endswith(("ize", "ise", "ify")):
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
