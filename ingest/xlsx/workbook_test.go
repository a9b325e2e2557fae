package xlsx

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"sluice/ingest/grid"
)

func TestCellsKeepTheirPlaces(t *testing.T) {
	wantRows(t, bookOf(`<row r="2"><c r="B2"><v>1</v></c><c><v>2</v></c><c r="E2"><v>3</v></c><c r="XFD2" s="1"/></row>
		<row r="3"><c r="A3"/></row><row/><row><c/><c><v>4</v></c></row><row><c r = 'b9' ><v>5</v></c><c r="A9"><v>6</v></c></row>`).zipped(),
		"2: |1|2||3", "5: |4", "9: 6|5")
}

func TestStrictWorkbookWithPrefixesAndOddNames(t *testing.T) {
	const strict = "http://purl.oclc.org/ooxml/officeDocument/relationships"
	utf16 := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder()
	file := book{
		"_rels/.rels": `<Relationships><Relationship Id="a" Type="` + strict + `/officeDocument" Target="/book/main.xml"/></Relationships>`,
		"book/main.xml": "\ufeff" + `<x:workbook><x:sheets><x:sheet name="Chart" q:id="c"/><x:sheet name="P&amp;L > 0" sheetId="9" q:id="b"/>
			<x:sheet name="Old" state="veryHidden" q:id="a"/></x:sheets></x:workbook>`,
		"book/_rels/main.xml.rels": `<Relationships><Relationship Id="a" Type="` + strict + `/worksheet" Target="a.xml"/>
			<Relationship Id="b" Type="` + strict + `/worksheet" Target="../Tabs/b%201.xml"/>
			<Relationship Id="c" Type="` + strict + `/chartsheet" Target="c.xml"/>
			<Relationship Id="s" Type="` + strict + `/sharedStrings" Target="/text.xml"/></Relationships>`,
		`tabs\b 1.xml`: `<x:worksheet><x:sheetData><x:row><x:c t="s"><x:v>0</x:v></x:c></x:row></x:sheetData></x:worksheet>`,
		"text.xml":     must(utf16.String(`<x:sst><x:si><x:t>é</x:t></x:si></x:sst>`)),
	}.zipped()
	if !Is(bytes.NewReader(file), int64(len(file))) {
		t.Error("not taken for a workbook")
	}
	if got := must(open(file)).Sheets(); !slices.Equal(got, []Sheet{{"P&L > 0", false}, {"Old", true}}) {
		t.Errorf("tabs: %v", got)
	}
	wantRows(t, file, `1: "é"`)
}

func TestOtherFilesAreNotWorkbooks(t *testing.T) {
	word := book{
		"_rels/.rels":       `<Relationships><Relationship Id="a" Type="x/officeDocument" Target="word/document.xml"/></Relationships>`,
		"word/document.xml": "<w:document/>",
	}
	for _, file := range [][]byte{nil, []byte("a,b\n"), book{"a.csv": "a,b\n"}.zipped(), word.zipped()} {
		if Is(bytes.NewReader(file), int64(len(file))) {
			t.Errorf("%.60q is taken for a workbook", file)
		}
	}
}

func TestWarnings(t *testing.T) {
	b := bookOf(`<row><c><v>1</v></c><c><f>A1</f></c><c><f>A1</f><v/></c><c t="str"><f>""</f><v></v></c></row>
		<row><c t="e"><f>1/0</f><v>#DIV/0!</v></c><c><f>A1</f><v>0</v></c></row>`)
	b[usualMain] = strings.Replace(b[usualMain], "</sheets>", `</sheets><calcPr fullCalcOnLoad="1"/>`, 1)
	w := must(open(b.zipped()))
	for range 2 {
		if got := must(lines(w.Rows(0))); !slices.Equal(got, []string{"1: 1", "2: |0"}) {
			t.Errorf("rows: %q", got)
		}
	}
	want := []string{
		`tab "Data": 2 cells, the first at B1, hold ` + oddityWarnings[unsavedFormula],
		`tab "Data": 1 cell, A2, holds ` + oddityWarnings[errorValue],
		`tab "Data": 1 cell, B2, holds ` + oddityWarnings[placeholder],
	}
	if got := w.Warnings(); !slices.Equal(got, want) {
		t.Errorf("warnings: %q", got)
	}
}

func TestRefusals(t *testing.T) {
	const one = `<row r="7"><c><v>1</v></c></row>`
	long := strings.Repeat("x", largestCell)
	for part, b := range map[string]book{
		`tab "Data", row 8: cell BXY8 is past the limit`:    bookOf(one + `<row><c r="BXY8"><v>1</v></c></row>`),
		`row 8: a cell holds over 1 MiB`:                    bookOf(one + `<row><c t="str"><v>x` + long + `</v></c></row>`),
		`row 7: a cell holds over 1 MiB`:                    bookOf(one + `<row a="` + strings.Repeat(long, 9)),
		`row 1: the row holds over 32 MiB`:                  bookOf("<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 33)+"</row>").with("xl/sharedStrings.xml", "<sst><si><t>"+long+"</t></si></sst>"),
		`the text of cell A1 is missing`:                    bookOf(`<row><c t="s"><v>0</v></c></row>`),
		`row 7: the workbook is damaged (the next row`:      bookOf(one + one),
		`cell A1 has two values`:                            bookOf(`<row><c><v>1</v></c><c r="A1"><v>2</v></c></row>`),
		`the address "B2"`:                                  bookOf(`<row><c><v>1</v></c><c r="B2"><v>2</v></c></row>`),
		`not UTF-8`:                                         bookOf("<row><c t='str'><v>\xe9</v></c></row>"),
		`row 7: the workbook is damaged (its XML is cut sh`: bookOf("").with("xl/data.xml", "<worksheet><sheetData>"+one),
		`DOCTYPE`:               bookOf("").with("xl/data.xml", `<!DOCTYPE a [<!ENTITY b "c">]><worksheet/>`),
		`no tab of cells`:       bookOf("").with(usualMain, "<workbook/>"),
		`"Data" has no content`: bookOf("").with("xl/_rels/workbook.xml.rels", "<Relationships/>"),
	} {
		_, err := read(b.zipped())
		wantRefusal(t, err, part)
	}
	_, err := read(bytes.Replace(bookOf(one).zipped(), []byte("<v>1"), []byte("<v>2"), 1))
	wantRefusal(t, err, "checksum")
	wantRows(t, bookOf(`<row><c r="BXX1"><v>1</v></c></row>`).zipped(), "1: "+strings.Repeat("|", 1999)+"1")
}

func TestEmitsErrorIsReturnedAsItIs(t *testing.T) {
	stop := refuse("enough")
	err := must(open(bookOf("<row><c><v>1</v></c></row>").zipped())).Rows(0)(func(int, []grid.Cell) error { return stop })
	if !errors.Is(err, stop) {
		t.Fatal(err)
	}
}

func TestSharedStringsAreBounded(t *testing.T) {
	var table sharedStrings
	item := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, 100_000) }
	var err error
	for err == nil {
		err = table.add(item(len(table.ends)))
	}
	wantRefusal(t, err, "256 MiB")
	if n := len(table.ends); n < 2500 || n*100_000 > largestStrings {
		t.Errorf("%d strings fit", n)
	}
	for i := range table.ends {
		if !bytes.Equal(table.get(i), item(i)) {
			t.Fatalf("string %d changed", i)
		}
	}
}
