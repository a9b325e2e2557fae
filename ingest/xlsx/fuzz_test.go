package xlsx

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"sluice/ingest/grid"
)

var fuzzDocuments = []string{
	declaration + `<x:worksheet><x:sheetData><x:row r="2"><x:c r='B2' s="1"><x:v>46085.5</x:v></x:c><x:c/></x:row></x:sheetData></x:worksheet>`,
	`<w><sheetData><row><c t="inlineStr"><is><r><t a=">">&amp;&#x41;_x000D_<![CDATA[<]]><!-- c --></t></r></is></c></row></sheetData></w>`,
	`<w><sheetData><row><c t="s"><v>0</v></c><c t="d"><v>2026-03-04</v></c><c s="2"><f>1</f><v>1E2</v></c></row></sheetData></w>`,
}

func tokens(document string, buffer int) (out []string) {
	s := newScanner(strings.NewReader(document), buffer)
	for t := s.next(); t != end; t = s.next() {
		out = append(out, fmt.Sprint(t, s.depth, string(s.body)))
		if t == opening {
			out = append(out, string(s.name), s.attribute("r"))
		}
	}
	return append(out, fmt.Sprint(s.err))
}

// FuzzScanner checks that tokens do not depend on where the buffer ends.
func FuzzScanner(f *testing.F) {
	for _, document := range fuzzDocuments {
		f.Add(document, uint8(2))
	}
	f.Fuzz(func(t *testing.T, document string, buffer uint8) {
		if whole, pieces := tokens(document, len(document)+1), tokens(document, int(buffer)+1); !slices.Equal(whole, pieces) {
			t.Fatalf("whole %q\nin pieces %q", whole, pieces)
		}
	})
}

// FuzzSheet checks that whatever is read keeps the promises of grid.Rows.
func FuzzSheet(f *testing.F) {
	for _, document := range fuzzDocuments {
		f.Add(document, "[h]:mm")
	}
	f.Fuzz(func(t *testing.T, document, code string) {
		w := &Workbook{strings: &sharedStrings{}, formats: []numberFormat{parseFormat(code), {meaning: date}, {paddedNumber, 5}}}
		w.strings.read(newScanner(strings.NewReader("<sst><si><t>a</t></si>"+document), 64))
		r, last := &sheetReader{book: w, tab: &tab{}, speller: newSpeller(false)}, 0
		_ = r.read(newScanner(strings.NewReader(document), 64), func(number int, cells []grid.Cell) error {
			if number <= last || len(cells) == 0 || len(cells) > mostColumns {
				t.Fatalf("row %d, after %d, has %d cells", number, last, len(cells))
			}
			for _, c := range cells {
				if !utf8.Valid(c.Text) {
					t.Fatalf("cell %q", c.Text)
				}
			}
			last = number
			return nil
		})
	})
}

// FuzzText checks that written text reads back the same.
func FuzzText(f *testing.F) {
	f.Add("_x0041_ _x0041\x01 <&>\r\n\uffff")
	f.Fuzz(func(t *testing.T, text string) {
		written := appendEscaped(nil, []byte(text))
		if got := string(unescape(appendDecoded(nil, written, true), 0)); got != text && utf8.ValidString(text) {
			t.Fatalf("%q is written %q and read %q", text, written, got)
		}
	})
}
