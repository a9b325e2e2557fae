package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Distances in ems, that is, as shares of the font size.
const (
	touching = 0.1  // the widest gap within a word
	wordGap  = 0.5  // the widest gap that may stand for a space
	sameLine = 0.25 // between baselines
)

const (
	slanted   = 4    // the turn of text that follows no edge of the page
	maxPieces = 2000 // in a line
)

// box is a stretch from left to right, in points.
type box struct{ left, right float64 }

func (b box) overlaps(o box) bool { return b.left < o.right && o.left < b.right }
func (b box) with(o box) box      { return box{min(b.left, o.left), max(b.right, o.right)} }

// alignedWith reports whether two boxes share an edge or their centre.
func (b box) alignedWith(o box) bool {
	left, right := b.left-o.left, b.right-o.right
	return min(math.Abs(left), math.Abs(right), math.Abs(left+right)/2) < 1
}

// char is placed as if its text were upright; y is its baseline, and grows downwards.
type char struct {
	box
	r       rune
	y, size float64
	turn    int
}

// piece is text that surely belongs to one cell: letters and single spaces that touch.
type piece struct {
	box
	text    string
	y, size float64
	spaced  bool // it may go on in the next piece, after a space
}

type line struct {
	pieces  []piece
	y, size float64
}

func (l line) isSplit() bool { return len(l.pieces) > 1 }

func (l line) text() string {
	texts := make([]string, len(l.pieces))
	for i, p := range l.pieces {
		texts[i] = p.text
	}
	return strings.Join(texts, " ")
}

// excerpt shortens text for a message.
func excerpt(text string) string {
	if runes := []rune(text); len(runes) > 120 {
		return string(runes[:120]) + "…"
	}
	return text
}

type page struct {
	number   int
	lines    []line
	sideways string // text that runs another way than most
	picture  bool
}

func newPage(number int, chars []char) page {
	var counts [slanted + 1]int
	for _, c := range chars {
		counts[c.turn]++
	}
	turn := slices.Index(counts[:], slices.Max(counts[:slanted]))
	var sideways []rune
	hasSpaces := false
	chars = slices.DeleteFunc(chars, func(c char) bool {
		if c.turn != turn {
			sideways = append(sideways, c.r)
		}
		hasSpaces = hasSpaces || c.r == ' '
		return c.turn != turn || !(c.size > 0)
	})
	pieces := gatherPieces(chars)
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.y, b.y) })
	p := page{number: number, sideways: excerpt(strings.TrimSpace(string(sideways)))}
	for len(pieces) > 0 {
		n := 1
		for n < len(pieces) && pieces[n].y-pieces[0].y < sameLine*pieces[0].size {
			n++
		}
		p.lines, pieces = append(p.lines, newLine(pieces[:n], hasSpaces)), pieces[n:]
	}
	return p
}

// gatherPieces goes in the order of drawing, so that texts that overlap are not shuffled together.
func gatherPieces(chars []char) (pieces []piece) {
	for i := 0; i < len(chars); {
		first := chars[i]
		if i++; first.r == ' ' {
			continue
		}
		p, text, last := piece{box: first.box, y: first.y, size: first.size}, []rune{first.r}, first
		for ; i < len(chars) && follows(last, chars[i]); i++ {
			last = chars[i]
			if text = append(text, last.r); last.r != ' ' {
				p.box = p.with(last.box)
			}
		}
		p.text, p.spaced = strings.TrimSpace(string(text)), text[len(text)-1] == ' '
		p.right = max(p.right, p.left+0.01)
		pieces = append(pieces, p)
	}
	return pieces
}

func follows(last, c char) bool {
	slack := touching * c.size
	if math.Abs(c.y-last.y) > slack || last.r == ' ' && c.r == ' ' {
		return false
	}
	if rightToLeft(last.r) || rightToLeft(c.r) {
		return c.left <= last.right+slack && c.right >= last.left-slack
	}
	return c.left <= last.right+slack && c.left >= last.left-2*slack
}

func rightToLeft(r rune) bool { return r >= 0x590 && unicode.In(r, unicode.Hebrew, unicode.Arabic) }

func newLine(pieces []piece, hasSpaces bool) line {
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.left, b.left) })
	l := line{y: pieces[0].y, pieces: pieces}
	for i := range pieces {
		p := &pieces[i]
		l.size = max(l.size, p.size)
		if i+1 < len(pieces) {
			// Some programs draw no spaces and leave gaps; justified text stretches those it draws.
			gap := (pieces[i+1].left - p.right) / p.size
			p.spaced = gap > 0 && (p.spaced && gap < 3*wordGap || !hasSpaces && gap < wordGap)
		}
	}
	if len(pieces) == 2 && slices.Contains([]string{"•", "◦", "▪", "\uf0b7"}, pieces[0].text) {
		pieces[0].text, pieces[0].box = l.text(), pieces[0].with(pieces[1].box)
		l.pieces = pieces[:1]
	}
	return l
}
