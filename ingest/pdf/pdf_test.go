package pdf

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sluice/ingest/grid"
)

const (
	first = `
  id   name          total
  1    Ann Lee        9.50
  2    Bo           120.00
  3    Cy Young Jr    7.25`
	firstRows = "id|name|total\n1|Ann Lee|9.50\n2|Bo|120.00\n3|Cy Young Jr|7.25"
)

func TestTables(t *testing.T) {
	sideways := typed(first)
	sideways.rotated = true
	for name, c := range map[string]struct {
		sheets       []sheet
		want, warned string
	}{
		"rotated": {sheets: []sheet{sideways}, want: firstRows},
		"empty and centred cells": {
			sheets: []sheet{typed("a     mid     none   z\n1      x             5\n     xxxxx           6\n3                    7")},
			want:   "a|mid|none|z\n1|x||5\n|xxxxx||6\n3|||7",
		},
		"headings left of their numbers": {
			sheets: []sheet{typed("qty        cost        note\n       1          20\n      33           4   ok")},
			want:   "qty|cost|note\n1|20|\n33|4|ok",
		},
		"wrapped": {
			sheets: []sheet{typed("  id   name       unit\n+                 price\n  1    a long     5\n+      hand-\n+      made pot\n  2    b          6\n  3    c          7")},
			want:   "id|name|unit price\n1|a long hand-made pot|5\n2|b|6\n3|c|7",
		},
		"wrapped upwards, without padding": {
			sheets: []sheet{typed("  who   note\n  Al    ok\n  Bo    no\n+       went out at\n+ Cy    noon\n  Di    ok")},
			want:   "who|note\nAl|ok\nBo|no\nCy|went out at noon\nDi|ok",
		},
		"furniture and a shifted, repeated header": {
			sheets: []sheet{
				typed("Acme Ltd      Confidential\n\n\nSales for the month of March" + first + "\n\n\n  Acme    Page 1 of 2"),
				typed("Acme Ltd      Confidential\n\n\n      id   name  total\n      4          1.00\nThat is all there was to sell.\n\n\n  Acme    Page 2 of 2"),
			},
			want: firstRows + "\n4||1.00",
			warned: `page 1: left out "Acme Ltd Confidential"
page 1: left out "Sales for the month of March"
page 1: left out "Acme Page 1 of 2"
page 2: left out "Acme Ltd Confidential"
page 2: left out "That is all there was to sell."
page 2: left out "Acme Page 2 of 2"`,
		},
		"a later page with an empty column": {
			sheets: []sheet{typed(first), typed("  4                   1.00\n  5                   2.00")},
			want:   firstRows + "\n4||1.00\n5||2.00",
		},
		"matched by count": {
			sheets: []sheet{typed(first), typed("           4  Di  1.00")}, want: firstRows + "\n4|Di|1.00",
			warned: "page 2: the columns moved and have no header, so they were matched by their count",
		},
		"an empty row": {sheets: []sheet{typed(first + "\n\n  4    Di             1.00")}, want: firstRows + "\n4|Di|1.00"},
		"a last scan":  {sheets: []sheet{typed(first), scan}, want: firstRows, warned: "page 2: left out a scan or a picture, which may hold rows"},
	} {
		if got, warned := printed(t, document("", c.sheets...)); got != c.want || warned != c.warned {
			t.Errorf("%s: got\n%s\nwith warnings\n%s", name, got, warned)
		}
	}
}

func TestRefusals(t *testing.T) {
	key := strings.Repeat("ab", 32)
	whole := document("", typed(first))
	for want, data := range map[string][]byte{
		`page 1: a value spans two columns, or the columns cannot be told apart, at "4 A name that runs on and on"`: document("",
			typed(first+"\n  4    A name that runs on and on")),
		`page 2: a table with other columns begins at "city people"`:   document("", typed(first), typed("     city      people\n     Oslo      700")),
		`page 2: a table with other columns begins at "no city folk"`:  document("", typed(first), typed("  no   city           folk\n  1    Oslo            700")),
		`page 1: a table with other columns begins at "city of birth"`: document("", typed(first+"\n\n\n    city of     birth\n    Oslo        1970")),
		"page 2 is a scan or a picture amid the table":                 document("", typed(first), scan, typed(first)),

		"run text recognition": document("", scan),
		"found no table":       document("", typed("Dear reader,\nthere is only prose here.")),
		"needs a password":     document("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<"+key+">/U<"+key+">>>", typed(first)),
		"cut short":            whole[:len(whole)/2],
		"more than 2000 pages": document("", make([]sheet, maxPages+1)...),
	} {
		if got, _ := printed(t, data); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDeadline(t *testing.T) {
	printed(t, document("", typed(first))) // compiles
	data := document("", sheet{content: strings.Repeat(typed(first).content, 2000)})
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	rows, _ := Rows(ctx, bytes.NewReader(data), int64(len(data)), "")
	if err := rows(func(int, []grid.Cell) error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if got, _ := printed(t, document("", typed(first))); got != firstRows {
		t.Errorf("the next file gave %s", got)
	}
}

// FuzzLayout gives every character a letter of its own, which may reach the table only once.
func FuzzLayout(f *testing.F) {
	f.Add([]byte{0, 0, 1, 20, 0, 1, 0, 4, 1, 20, 4, 1, 255, 0, 0, 0, 4, 1, 20, 4, 1})
	f.Add([]byte{0, 0, 1, 9, 0, 1, 40, 0, 1, 2, 5, 1, 12, 5, 3, 12, 8, 1, 2, 13, 1, 44, 13, 1, 2, 18, 2, 44, 18, 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		var pages []page
		var chars []char
		for i := 0; i+2 < min(len(data), 6000); i += 3 {
			x, look := 3*float64(data[i]), data[i+2]
			c := char{box: box{x, x + 6*float64(look&7)}, r: 0x4e00 + rune(i), y: 3 * float64(data[i+1]), size: 10 + float64(look>>6)}
			if look&8 != 0 {
				c.r = ' '
			}
			if chars = append(chars, c); data[i] == 255 {
				pages, chars = append(pages, newPage(len(pages)+1, chars[:len(chars)-1])), nil
			}
		}
		var got table
		if got.read(t.Context(), append(pages, newPage(len(pages)+1, chars))) != nil {
			return
		}
		seen := map[rune]bool{}
		for _, cells := range got.rows {
			text := strings.ReplaceAll(strings.Join(cells, ""), " ", "")
			if len(cells) != len(got.rows[0]) || text == "" {
				t.Fatalf("row %q under %q", cells, got.rows[0])
			}
			for _, r := range text {
				if seen[r] {
					t.Fatalf("%c is in the table twice", r)
				}
				seen[r] = true
			}
		}
	})
}

func BenchmarkPages(b *testing.B) {
	full := typed(first + strings.Repeat("\n  4    Di Smith       1.00", 44))
	printed(b, document("", full))
	for _, pages := range []int{1, 10, 100} {
		data := document("", slices.Repeat([]sheet{full}, pages)...)
		b.Run(strconv.Itoa(pages), func(b *testing.B) {
			for b.Loop() {
				if got, _ := printed(b, data); strings.Count(got, "\n") != 47*pages {
					b.Fatal(got)
				}
			}
		})
	}
}
