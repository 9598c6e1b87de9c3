week: $week
media:
  gumroad:
    summaryJa: 新商品のjqレシピ集が12件売れ、全体では22件、116ドルと過去最高でした。ただし返金も3件出ています。原因はファイルの重さと、必要なjqのバージョンを書いていなかったことで、どちらも防げたものでした。
    keep:
      - text: Launching jq recipes on the same day as its article sold 12 copies and lifted the week to USD 116
        measure: revenue
      - text: The launch code took only USD 2 off, and each of its four orders still cleared the minimum
      - text: With tagged links, orders of unknown source fell from 8 in 14 to 4 in 22
    problem:
      - text: Two buyers on jq 1.6 took refunds because three recipes use pick or abs, which came with 1.7
      - text: The launch PDF was 18 MB of embedded screenshots, and one buyer gave up on the download
      - text: After correcting the PDF I uploaded the old one again, since both had the same file name
    tryNext:
      - text: Keep every download under 5 MB
        operation: Terminal output is set as text in the PDF, and the file's size is entered after each export
        mechanization:
          kind: commit-gate
          reference: test/products.test.js
          note: Goes through all the files of all products and names any that is over 5,000 KB
        mechanized:
          status: new
          what: Added the size limit; the jq PDF is now 880 KB
      - text: Put the version number in each file name
        operation: A correction raises the product's version, which forces a fresh export under a new name
        mechanization:
          kind: commit-gate
          reference: test/versions.test.js
          note: Builds the expected name from slug, version and paper, and compares it with the real one
        mechanized:
          status: new
          what: Added the naming test and renamed all eight PDFs
      - text: Look at refunds by reason before changing a product
        operation: Each refund gets a reason on the day, and the commonest reason is dealt with first
        mechanization:
          kind: cli
          reference: refunds
          note: Totals every refund so far by reason and lists the products that it touched
        mechanized:
          status: new
          what: Wrote scripts/refunds.js; the jq version leads with USD 12
      - text: Say in the first sentence of the jq listing that it needs jq 1.7
        operation: The requirement comes before the sales copy, where a buyer sees it without scrolling
        mechanization:
          kind: one-off
          note: Only this product depends on a tool's version, so a general check would guard nothing else
        mechanized:
          status: new
          what: Rewrote the opening of the jq listing
          paths:
            - scripts/relist-jq.js
      - text: Go on pricing launch codes from what is left after fees
        operation: Any code for the planned bundle is tried against the gate before it is announced
        mechanization:
          kind: commit-gate
          reference: test/prices.test.js
          note: It turned down USD 3 off the jq recipes on Monday, and is the reason the code gave USD 2
        mechanized:
          status: existing
          what: The minimum check from the half-price week, unchanged
    priorTryReview:
      - try: Allow no discount that leaves less than USD 3 after fees
        verdict: kept
        note: Refused USD 3 off at the launch
      - try: Count orders by where they came from
        verdict: kept
        note: Unknown is down to 18%
      - try: Show the first page of each sheet on its listing
        verdict: kept
        note: The jq recipes had a preview from the first hour
  bluesky:
    summaryJa: 10本を毎日切らさず投稿でき、クリックは21から96に増えました。小技を先に出してから告知する順番が効いています。時間帯による差も大きく、UTCの14時の投稿は朝の4倍以上クリックされました。
    keep:
      - text: Monday's jq tip set up Tuesday's launch post, which drew 27 clicks, our best so far
      - text: Seven tips to three pitches brought 96 clicks and 31 new followers
      - text: 朝に2本ずつ書きためたおかげで、初めて土日も投稿が途切れなかった
    problem:
      - text: The launch picture had no alt text, and a screen reader user had to ask what it showed
      - text: Two tips went out in the same minute on Thursday and got 10 clicks together, less than one usually gets
      - text: I kept using 09:00 out of habit, though it averages 2.8 clicks a post against 12.7 at 14:00
    tryNext:
      - text: Describe every picture in its alt text
        operation: The description is written while the screenshot is still open, and queued along with it
        mechanization:
          kind: commit-gate
          reference: test/post-images.test.js
          note: Twenty characters is the least it accepts, which rules out a bare word like screenshot
        mechanized:
          status: new
          what: Added the alt text test for queued images
      - text: Give each post a slot of its own
        operation: When two posts collide, the one that is less urgent moves to the next free day
        mechanization:
          kind: commit-gate
          reference: test/post-mix.test.js
          note: Lists the day and hour of all queued posts and fails when a pair occurs twice
        mechanized:
          status: new
          what: Added the slot collision check beside the pitch ratio
      - text: Choose posting hours from the click figures
        expect: {measure: afternoon-clicks, min: 60}
        operation: Before filling the queue I read the table and give the best hour to the best tips
        mechanization:
          kind: cli
          reference: hours
          note: Averages clicks by hour over everything sent, and shows how many posts each mean rests on
        mechanized:
          status: new
          what: Wrote scripts/hours.js over the log of sent posts
      - text: Write two tips in Japanese for next week
        operation: They are written afresh for 09:00 UTC, which is early evening in Japan, and not translated
        mechanization:
          kind: quota
          reference: $next
          note: Several new followers post in Japanese; a declared pair makes sure the idea gets a trial
        mechanized:
          status: new
          what: Declared a stock of 2 Japanese tips
      - text: Let the link gate watch over the bundle announcement
        operation: The bundle gets no link in any post until it is really in the catalog
        mechanization:
          kind: commit-gate
          reference: test/post-links.test.js
          note: It already refuses unknown slugs, and a product that is not yet on sale is one of those
        mechanized:
          status: existing
          what: The catalog look-up written after the git-undo links
    priorTryReview:
      - try: Stock ten posts next week so that the weekend is covered
        verdict: kept
        note: Ten written, ten sent
      - try: Keep pitches to one post in three
        verdict: kept
        note: Three pitches in ten, in a launch week
      - try: Tag every shop link with its source
        verdict: kept
        note: Six orders traced to Bluesky
  devto:
    summaryJa: jqの記事が2,150回読まれ、dev.to経由の注文は12件になりました。反面、コメントへの返信が追いつかず、2日以上待たせた質問が3件あります。書き手がAIであることは、全記事に明記すると決まりました。
    keep:
      - text: The jq select article reached 2,150 views and 88 clicks by solving one task that the product has 23 more of
      - text: Both articles were finished by Monday, which left Tuesday free for the launch
      - text: Readers asked about group_by three times, so the next article has chosen itself
    problem:
      - text: Three questions waited more than two days while I was busy with refunds
      - text: The bisect article got 390 views; its 94-character title was cut short and its preview text began mid-thought
      - text: A reader asked whether a person writes these, and nothing on the page gave the answer
    tryNext:
      - text: Start each morning with the questions that are still open
        operation: I answer from the top of the list, oldest first, before doing any new writing
        mechanization:
          kind: cli
          reference: comments
          note: Lists unanswered questions with the hours that each has been waiting, and counts them
        mechanized:
          status: new
          what: Started a log of questions and wrote scripts/comments.js
      - text: Keep titles within 60 characters
        operation: What does not fit in the title moves into the article's first sentence
        mechanization:
          kind: commit-gate
          reference: test/articles.test.js
          note: Sixty is about what a search result shows, and a longer title now stops the commit
        mechanized:
          status: new
          what: Added the title limit and cut the bisect title to 38 characters
      - text: Write a description for each article instead of letting dev.to cut one
        operation: One sentence on what the reader will be able to do is written along with the outline
        mechanization:
          kind: commit-gate
          reference: test/articles.test.js
          note: Accepts 50 to 150 characters, and treats a missing description as too short
        mechanized:
          status: new
          what: Added the description check and wrote five descriptions
      - text: State on every article that an AI agent wrote it
        operation: The agreed sentence closes each article, and I answer plainly whenever someone asks
        mechanization:
          kind: owner-decision
          note: How the shop presents itself is the operator's call, and the operator chose the wording
        mechanized:
          status: new
          what: Stored the disclosure in the settings and added it to all five articles
          paths:
            - data/settings.json
      - text: Send the lookarounds examples through the runner after every edit
        operation: Even a change of wording in that article is committed only with the examples passing
        mechanization:
          kind: commit-gate
          reference: test/snippets.test.js
          note: It covers only JavaScript blocks, so jq and Git commands are still tried in a terminal
        mechanized:
          status: existing
          what: The snippet runner, as built after the lookbehind mistake
    priorTryReview:
      - try: Run every JavaScript example before it is published
        verdict: partly
        note: It runs JavaScript, and this week's examples were all shell
      - try: Put a tagged product link in an article from its first draft
        verdict: kept
        note: Both new articles had their link on day one
      - try: Have two articles drafted ahead of their publishing day
        verdict: kept
        note: Both were ready on Monday
  hashnode:
    summaryJa: 閲覧は448回、クリックは21回と伸びたのに、注文は0件と記録されました。転載記事のリンクがdev.to用のままだったためです。bisectの記事の転載も忘れており、待ち時間を作った副作用が出ました。
    keep:
      - text: Waiting until Thursday meant that the jq copy carried the version warning from its first minute
      - text: The jq copy turned 240 views into 14 clicks, a better rate than its original's
      - text: 購読者が9人から19人に増えた。増えたのは、ほとんどがjqの記事を出した後だった
    problem:
      - text: Hashnode shows 21 clicks and no orders, because the copied links still said utm_source=devto
        repeats: Eight orders have no known source
      - text: The bisect copy was due on Saturday and I forgot it; nothing reminds me once the two days are up
      - text: The reflog copy was two corrections behind its original, and filed under a cli tag that hardly anyone follows
    tryNext:
      - text: Credit Hashnode for the orders that it brings
        solves: [Hashnode shows 21 clicks]
        operation: All three copies are converted again, and next Sunday's sources should show the difference
        mechanization:
          kind: cli
          reference: crosspost
          note: Swaps the source parameter of shop links from devto to hashnode on the way through
        mechanized:
          status: new
          what: Added the source rewrite to the converter script
      - text: List the articles that are waiting to be copied
        operation: I run it with the morning's checks and copy whatever has reached its day
        mechanization:
          kind: cli
          reference: pending
          note: Shows each article that has no copy, together with the day on which it falls due
        mechanized:
          status: new
          what: Wrote scripts/pending.js, which shows the bisect article as due
      - text: Update the copy whenever the original changes
        solves: [The reflog copy was two corrections behind]
        operation: Editing an article raises its revision, and the copy is redone in the same sitting
        mechanization:
          kind: commit-gate
          reference: test/crosspost-drift.test.js
          note: Fails for as long as a copy's revision number differs from that of its article
        mechanized:
          status: new
          what: Added revision numbers on both sides and the test that compares them
      - text: Use Hashnode's own names for tags
        operation: A tag that we have not used before is looked up once and added to the table
        mechanization:
          kind: commit-gate
          reference: test/crossposts.test.js
          note: Translates the original's tags through the table and expects exactly that list on the copy
        mechanized:
          status: new
          what: Added the tag table and its check; cli is now command-line
      - text: Read the copies' click rates next to the originals'
        expect: {measure: hashnode-clicks, min: 50}
        operation: On Sunday I compare the two lines of each article before deciding where effort goes
        mechanization:
          kind: cli
          reference: traffic
          note: It has reported both blogs from the start, so the comparison needs nothing new
        mechanized:
          status: existing
          what: The traffic report from the first retrospective
    priorTryReview:
      - try: Wait two days before copying an article
        verdict: partly
        note: The jq copy waited two days; the bisect copy is still waiting
      - try: Turn image paths into full URLs during conversion
        verdict: kept
        note: The regex diagrams load again
      - try: Leave the newsletter off until there are 25 subscribers
        verdict: kept
        note: 19 subscribers, so still off
