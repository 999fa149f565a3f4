// The report model arrives as JSON. Its strings are shown as they are and never evaluated.
#let report = json(bytes(sys.inputs.report))
#let (ink, grey, rule) = (rgb("#1c2733"), rgb("#5a6673"), rgb("#dde3e9"))
#let tones = (good: rgb("#0072b2"), bad: rgb("#b34700"), open: grey)
#let washes = (good: rgb("#e8f2fa"), bad: rgb("#fcefe6"), open: rgb("#f4f6f8"))

#set document(title: report.title, date: none)
#set text(font: "DejaVu Sans", size: 8.5pt, fill: ink, lang: "en")
#set par(leading: 0.7em, spacing: 1.1em)
#set page(
  paper: "a4",
  margin: (x: 16mm, top: 20mm, bottom: 18mm),
  header: if report.marks.len() > 0 {
    block(width: 100%, fill: rgb("#ffefc2"), inset: 4pt, align(center,
      text(size: 7.5pt, weight: "bold", fill: rgb("#5c4300"), report.marks.join(" · "))))
  },
  footer: context text(size: 7pt, fill: grey)[#report.footer #h(1fr) #counter(page).display("1 / 1", both: true)],
)
#show heading: it => block(above: 2em, below: 1em, width: 100%, sticky: true, inset: (top: 9pt),
  stroke: (top: 0.5pt + rule), text(size: 12pt, it.body))

#let caption(kind, item) = {
  counter(kind).step()
  set text(size: 7.5pt, fill: grey)
  let stop = if item.title.ends-with("?") { "" } else { "." }
  text(fill: ink, weight: "bold")[#kind #context counter(kind).display(). #item.title#stop]
  [ #item.caption]
}

#let show-cell(cell, label) = {
  let decided = cell.tone in ("good", "bad")
  let whole(words) = if label { words } else { words.replace(" ", "\u{a0}") }
  text(fill: tones.at(cell.tone, default: ink), weight: if decided { "bold" } else { "regular" }, whole(cell.text))
  if cell.detail != "" { linebreak(); text(size: 0.88em, fill: grey, whole(cell.detail)) }
}

#let show-table(item) = block(above: 1.6em, below: 1.6em, breakable: item.rows.len() > 10, {
  block(sticky: true, below: 0.7em, caption("Table", item))
  let count = item.columns.len()
  // Columns share the width by their longest text; a sentence counts for less, since it wraps.
  let widths = range(count).map(i => 3 + calc.min(45, calc.max(calc.min(item.columns.at(i).len(), 9),
    ..item.rows.map(row => calc.max(row.at(i).text.clusters().len(), 0.88 * row.at(i).detail.clusters().len())))))
  set text(size: calc.clamp(880 / widths.sum(), 5.8, 7.2) * 1pt)
  set par(leading: 0.45em)
  table(
    columns: widths.map(width => width * 1fr),
    inset: (x: 3pt, y: 3.6pt),
    align: (x, y) => (if x < item.labels { left } else { right }) + (if y == 0 { bottom } else { top }),
    stroke: (x, y) => (top: if y == 0 { 0.9pt + ink } else if y == 1 { 0.5pt + ink } else { 0.4pt + rule }),
    table.header(..item.columns.map(strong)),
    ..item.rows.map(row => row.enumerate().map(((i, cell)) => show-cell(cell, i < item.labels))).flatten(),
    table.hline(stroke: 0.9pt + ink),
  )
})

#let show-block(item) = if item.kind == "verdict" {
  block(width: 100%, inset: 13pt, fill: washes.at(item.tone), stroke: (left: 3.5pt + tones.at(item.tone)), {
    block(below: 1.1em, text(size: 12.5pt, weight: "bold", item.headline))
    text(size: 9.5pt, item.text)
  })
} else if item.kind == "text" {
  par[#if item.lead != "" [*#item.lead.* ]#item.text]
} else if item.kind == "items" {
  if item.lead != "" { block(sticky: true, above: 1.4em, below: 0.8em, strong(item.lead)) }
  if item.numbered { text(size: 7.5pt, fill: grey, enum(..item.items)) } else { list(spacing: 0.9em, ..item.items) }
} else if item.kind == "figure" {
  block(above: 1.6em, below: 1.6em, width: 100%, breakable: false, {
    align(center, image(bytes(item.svg), format: "svg", alt: item.title))
    block(above: 0.7em, caption("Figure", item))
  })
} else if item.kind == "table" {
  show-table(item)
}

#block(below: 0.9em, text(size: 19pt, weight: "bold", report.title))
#block(below: 1.8em, text(size: 9.5pt, fill: grey, report.subtitle))
#for (index, section) in report.sections.enumerate() {
  if index > 0 { heading(section.title) }
  for (position, item) in section.blocks.enumerate() {
    let introduces = position == 0 and item.kind == "text" and section.blocks.len() > 1
    if introduces { block(sticky: true, show-block(item)) } else { show-block(item) }
  }
}
