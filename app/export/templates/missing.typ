// Which of the characters no font has. Typst draws those as the box of the font that was asked for. A real letter may
// be as high as one font's box, but not as two boxes of different heights.
#let heights(character) = ("Libertinus Serif", "DejaVu Sans Mono").map(font => {
  measure(text(font: font, top-edge: "bounds", bottom-edge: "bounds", character)).height
})

#context {
  let boxes = heights("\u{10ffff}")
  [#metadata(sys.inputs.characters.codepoints().filter(character => heights(character) == boxes))<missing>]
}
