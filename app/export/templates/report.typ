// The PDF's layout. The report arrives as JSON (see layout.py), and strings in Typst are never read as markup.
#let report = json(bytes(sys.inputs.report))
// After these, Typst tries every font that it found.
#let fallbacks = (..json(bytes(sys.inputs.fonts)), "Noto Naskh Arabic", "DejaVu Sans")
#let (accent, muted, rule) = (rgb("#1d6a5e"), rgb("#636a66"), rgb("#d9d6cd"))
#let start = if report.direction == "rtl" { "right" } else { "left" }
#let tones = (supported: accent, partial: rgb("#855400"), unsupported: rgb("#a92c22"), unchecked: muted)

#set document(title: report.title)
#set page(paper: "a4", margin: (x: 2.4cm, y: 2.4cm), numbering: "1")
#set text(font: ("Libertinus Serif", ..fallbacks), size: 11pt, lang: report.language)
#set text(dir: if report.direction == "rtl" { rtl } else { ltr })
#set par(leading: 0.72em, spacing: 1.15em)
#show heading: set block(above: 1.7em, below: 0.9em)
#show heading: set text(size: 11.5pt)
#show heading.where(level: 1): set text(size: 14pt)
#show heading.where(level: 2): set block(above: 1.3em)
#show raw.where(block: true): set par(leading: 0.55em)
#show raw: set text(font: ("DejaVu Sans Mono", ..fallbacks), dir: ltr)
#show math.equation: set text(font: ("New Computer Modern Math", ..fallbacks))

#let formula(node) = {
  let parts = node.children.map(formula)
  let row = parts.sum(default: [])
  let tag = node.tag
  if tag in ("mi", "mo") and node.text.clusters().len() == 1 { $#symbol(node.text)$.body }
  else if tag in ("mi", "mo") { math.op(node.text) }
  else if tag in ("mn", "mtext") { math.upright(node.text) }
  else if tag == "mfrac" and node.barless { math.vec(delim: none, ..parts) }
  else if tag == "mfrac" { math.frac(..parts) }
  else if tag == "msqrt" { math.sqrt(row) }
  else if tag == "mroot" { math.root(..parts.rev()) }
  else if node.accent != "" { math.accent(parts.first(), node.accent) }
  else if tag == "mtable" { math.mat(delim: none, ..node.children.map(line => line.children.map(formula))) }
  else if tag in ("msub", "msup", "msubsup", "munder", "mover", "munderover") {
    math.attach(
      if tag.starts-with("ms") { parts.first() } else { math.limits(parts.first()) },
      b: if "sub" in tag or "under" in tag { parts.at(1) },
      t: if "sup" in tag or "over" in tag { parts.last() },
    )
  }
  else if node.children.any(child => child.stretchy) { math.lr(row) }
  else { row }
}

#let inline(stretches) = for each in stretches {
  let body = if each.formula != none { math.equation(formula(each.formula), alt: each.text) }
    else if each.code { raw(each.text) } else { each.text }
  if each.bold { strong(body) } else { [#body] }
}

#let words(item, clause) = if item.support == "supported" or item.mark == "" { inline(clause.stretches) } else {
  highlight(fill: tones.at(item.support).transparentize(87%), [#inline(clause.stretches)])
}

#let notes(clause) = for note in if clause.repeats { () } else { clause.notes } {
  sym.wj + h(0.1em) + link(label(note.quotes.first().anchor), box(text(0.8em, accent, "[" + note.label + "]")))
}

#let mark(item) = text(0.85em, tones.at(item.support), "(" + item.doubt + ")")

#let sentence(item) = {
  for (place, clause) in item.phrases.enumerate(start: 1) {
    [#words(item, clause)#notes(clause)]
    if item.mark != "" and place == item.phrases.len() { " " + mark(item) }
    clause.space
  }
}

#let rows(part) = {
  let count = part.columns.len()
  set text(if count > 6 { 8pt } else if count > 4 { 9pt } else { 10pt }, hyphenate: true)
  show table.cell: set par(leading: 0.5em)
  // A figure's citation goes below it, so that the digits stay in line.
  let cell(row, clause, column) = [#words(row, clause)#if column.figures and clause.notes != () { linebreak() }#notes(clause)]
  table(
    columns: count,
    align: part.columns.map(column => if column.figures { end } else { auto }),
    inset: 6pt,
    stroke: none,
    table.header(..part.columns.map(column => strong([#inline(column.stretches)])), table.hline(stroke: 0.7pt + muted)),
    ..for row in part.items {
      row.phrases.zip(part.columns).map(((clause, column)) => cell(row, clause, column))
      if row.mark != "" { (table.cell(colspan: count, inset: (top: 0pt), align: std.start, mark(row)),) }
      (table.hline(stroke: 0.4pt + rule),)
    },
  )
}

#let draw(part) = {
  let items = part.items.map(item => [#sentence(item)])
  if part.inside != () { items.last() += part.inside.map(draw).sum() }
  if part.type == "table" { rows(part) }
  else if items == () { [] }
  else if part.type == "ranking" { enum(spacing: 0.95em, tight: false, start: calc.max(part.start, 0), ..items) }
  else if part.type == "bullets" { list(spacing: 0.95em, tight: false, ..items) }
  else { par(items.sum()) }
  if part.plot != none {
    block(breakable: false, above: 1.6em, below: 1.6em, {
      block(below: 0.8em, text(10pt, strong(part.plot.title)))
      image(bytes(part.plot.svg), format: "svg", width: 85%, alt: part.plot.description)
    })
  }
  if part.code != "" {
    let code = raw(part.code, lang: if part.language != "" { part.language }, block: true)
    block(fill: rgb("#f3f1eb"), inset: 9pt, radius: 4pt, width: 100%, align(left, code))
  }
}

#let titled(entry) = if entry.link == none { entry.title } else { link(entry.link, text(accent, entry.title)) }

#block(below: 1.6em, text(22pt, weight: "bold", report.title))
#if report.has_contents { outline(title: report.labels.contents, depth: 1) + v(1em) }

#for chapter in report.chapters {
  if chapter.heading != () { heading(level: chapter.level - 1, inline(chapter.heading)) }
  for part in chapter.boxes { draw(part) }
}

#if report.entries != () {
  heading(report.labels.sources)
  set text(10pt)
  set par(leading: 0.55em)
  enum(numbering: "[1]", spacing: 1em, ..report.entries.map(entry => enum.item(entry.number, {
    [#metadata(none)#label(entry.anchor)#titled(entry)]
    let sections = entry.sections.pairs().map(((name, letter)) => {
      if letter == "" { name } else { text(accent, strong(letter)) + sym.space.nobreak + name }
    })
    for line in (entry.details, sections).filter(line => line != ()) { linebreak() + text(0.9em, muted, line.join(" · ")) }
  })))
}

#if report.working != () {
  heading(report.labels.working)
  set text(9.5pt)
  list(spacing: 0.9em, ..report.working.map(((section, lines)) => {
    if section != "" { strong(section + ": ") }
    text(dir: ltr, lines.join("; "))
  }))
}

#if report.entries.any(entry => entry.quotes != ()) {
  heading(report.labels.quotes)
  set text(9.5pt)
  for entry in report.entries {
    for quote in entry.quotes [
      #block(width: 100%, stroke: ((start): 1.5pt + rule), inset: ((start): 8pt, y: 2pt))[
        #link(label(entry.anchor), text(accent, "[" + str(entry.number) + "] " + entry.title)) #text(muted, quote.place) \
        #quote.text
      ]#label(quote.anchor)
    ]
  }
}

#if sys.inputs.replacements != "" {
  block(above: 2em, text(8.5pt, muted, lang: "en", dir: ltr, sys.inputs.replacements))
}
