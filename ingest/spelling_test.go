package ingest

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"sluice/config"
	"sluice/internal/dataset"
	"sluice/internal/store/storetest"
	"sluice/internal/table"
)

// Each file gives the same rows wherever its chunks end.
func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, c := range []struct{ in, want, warning string }{
		{"a;b\n12,5;x\n1.234,5;y\n", `a:number b:text | 12.5 "x" | 1234.5 "y"`, ""},
		{"a,b\n\"1,234.5\",x\n7,y\n\"-1,23,456\",z\n", `a:number b:text | 1234.5 "x" | 7 "y" | -123456 "z"`, `"1,234.5" on line 2 was read as a number`},
		{"a;b\n1 234,5;1'000\n−2;3\n", `a:number b:number | 1234.5 1000 | -2 3`, "was read as a number"},
		{"a,b\n\"1,234\",x\n", `a:text b:text | "1,234" "x"`, `"1,234" on line 2 is ambiguous`},
		{"a;b\n1.234;x\n", `a:text b:text | "1.234" "x"`, "read.decimal"},
		{"a,b\n1.234,x\n", `a:number b:text | 1.234 "x"`, ""},
		// Another column, or a later row, settles it.
		{"a;b\n1.234;7\n2.000;8\n3;0,5\n", `a:number b:number | 1234 7 | 2000 8 | 3 0.5`, ""},
		{"a;b\n1.234;7\n2.000;8\n3;0.5\n", `a:number b:number | 1.234 7 | 2 8 | 3 0.5`, ""},
		{"a,b\n\"1,234\",7\n\"2,000\",8\n3,0.5\n", `a:number b:number | 1234 7 | 2000 8 | 3 0.5`, "was read as a number"},
		{"a,b\n\"1,2\",0.5\n\"3,4\",1.5\n", `a:text b:number | "1,2" 0.5 | "3,4" 1.5`, "ambiguous"},
		{"a;b\n1,5;1\n2,5;2\nx;3\n", `a:text b:number | "1,5" 1 | "2,5" 2 | "x" 3`, `has "x"`},
		{"ip;b\n192.168.100.200;0,5\n", `ip:text b:number | "192.168.100.200" 0.5`, ""},
		{"zip;b\n00725;0,5\n73301;1\n", `zip:text b:number | "00725" 0.5 | "73301" 1`, ""},
		{"a,b\n$5.00,1\n$6.00,2\n", `a:text b:number | "$5.00" 1 | "$6.00" 2`, "have a unit"},

		{"d,n\n04/06/2027,1\n25/06/2027,2\n", `d:date n:number | "2027-06-04" 1 | "2027-06-25" 2`, ""},
		{"d,n\n4/6/2027 3:05 PM,1\n6/25/2027 12:00 am,2\n", `d:timestamp n:number | "2027-04-06T15:05:00Z" 1 | "2027-06-25T00:00:00Z" 2`, ""},
		{"d,e\n04/06/2027,01/01/2027\n05/06/2027,13/01/2027\n", `d:date e:date | "2027-06-04" "2027-01-01" | "2027-06-05" "2027-01-13"`, ""},
		{"d,n\n04/06/2027,1\n", `d:text n:number | "04/06/2027" 1`, "read.date_formats"},
		{"d,n\n25/06/2027,1\n06/25/2027,2\n", `d:text n:number | "25/06/2027" 1 | "06/25/2027" 2`, "line"},
		{"d;n\n04.06.2027;1\n2027/6/5;2\n6 June 2027;3\nMon, Jun 7th, 2027;4\n2027年6月8日;5\n2027-06-09;6\n",
			`d:date n:number | "2027-06-04" 1 | "2027-06-05" 2 | "2027-06-06" 3 | "2027-06-07" 4 | "2027-06-08" 5 | "2027-06-09" 6`, ""},
		{"dose,sizes\n1.125,\"38,40\"\n2.375,42\n", `dose:text sizes:number | "1.125" 38.4 | "2.375" 42`, "ambiguous"},
		{"a,b,c\n1001-1-2,10 12 2000,26/06/2027 10:00-12:00\n", `a:text b:text c:text | "1001-1-2" "10 12 2000" "26/06/2027 10:00-12:00"`, ""},
		{"r,n\na,1\nSubtotal,1\nb,2\n", `r:text n:number | "a" 1 | "Subtotal" 1 | "b" 2`, "line 3 was read as a row, but may be totals"},
		{"r,n\na,1\nb,2\n,3\n", `r:text n:number | "a" 1 | "b" 2 | null 3`, "line 4 was read as a row, but may be totals"},
		{"co,n,m\nA,10,1\nB,20,1\nTotal,77,2\n", `co:text n:number m:number | "A" 10 1 | "B" 20 1 | "Total" 77 2`, "line 4 was read as a row"},
		{"d,n\n04/06/27,1\n", `d:text n:number | "04/06/27" 1`, "two digits"},

		{"Report:,Sales\nBy:,month\n\nid,a,b\n1,x,2\n", `id:number a:text b:number | 1 "x" 2`, "found on line 4"},
		{"id,n\n1,5\n2,6\nTotal,11\n", `id:number n:number | 1 5 | 2 6`, "line 4"},
		{"id,a,n\n1,x,5\nid,a,n\n2,y,6\n", `id:number a:text n:number | 1 "x" 5 | 2 "y" 6`, "repeat the header"},
		{"firm,n\nShell,5\nEni,6\nTotal,7\n", `firm:text n:number | "Shell" 5 | "Eni" 6 | "Total" 7`, "line 4 was read as a row"},
		{",a,,b\n,1,,2\n", `a:number b:number | 1 2`, ""},
		{"1,x\n2,y\n", `1:number x:text | 2 "y"`, "read.header"},
	} {
		for _, size := range []int{3, 17, 1 << 20} {
			if size < 1<<20 && strings.Contains(c.in, "Total,11") {
				continue // totals are judged against the rows of their own chunk
			}
			tb := newTable(t)
			got, err := staged(t, tb, strings.NewReader(c.in), size)
			if err != nil || strings.TrimSpace(got) != c.want {
				t.Errorf("%q in chunks of %d:\n got %s, %v\nwant %s", c.in, size, got, err, c.want)
			}
		}
		warnings := strings.Join(must(StageFile(t.Context(), newTable(t), "f", strings.NewReader(c.in))).Warnings, "; ")
		if !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%q: warned %q, want %q", c.in, warnings, c.warning)
		}
	}
}

// Whatever the bytes, reading ends with rows or a refusal, and the rows do not depend on the chunks.
func FuzzFile(f *testing.F) {
	for _, seed := range []string{"t\n\na;b\n1.234,5;04/06/2027 3:05 pm\n1,2;25 Jun 2027\n", "a,b\n\"1,234\",x\n0.5,\"y\n\"\n", `[{"a":{"b":1}},{"a":[]}]`} {
		f.Add(seed, uint8(5))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		tb := must(table.NewTables(&storetest.Memory{}, table.Keep{}).Get(t.Context(), "t"))
		whole, wholeErr := staged(t, tb, strings.NewReader(text), 1<<20)
		cut, cutErr := staged(t, tb, strings.NewReader(text), int(size)+1)
		for _, err := range []error{wholeErr, cutErr} {
			if _, refused := errors.AsType[*dataset.Refusal](err); err != nil && !refused {
				t.Fatal(err)
			}
		}
		// Only a file in one block can show that its last row is a sum.
		if (wholeErr == nil) != (cutErr == nil) || whole != cut {
			if !totalsWord.MatchString(text) {
				t.Errorf("whole: %s, %v\n  cut: %s, %v", whole, wholeErr, cut, cutErr)
			}
		}
	})
}

var totalsWord = regexp.MustCompile(totalsWords)

func TestSettingsAreNotOverruled(t *testing.T) {
	for _, c := range []struct{ read, in, want string }{
		{"date_formats: DD/MM/YYYY", "d\n04/06/2027\n06/25/2027\n", `d:text | "04/06/2027" | "06/25/2027"`},
		{"date_formats: DD/MM/YYYY", "d\n04/06/2027 10:00\n", `d:timestamp | "2027-06-04T10:00:00Z"`},
		{"date_formats: MM.DD.YYYY", "d\n04.06.2027\n04.07.2027 10:00\n", `d:timestamp | "2027-04-06T00:00:00Z" | "2027-04-07T10:00:00Z"`},
		{"decimal: ','", "n\n1.5\n1.200\n", `n:text | "1.5" | "1.200"`},
		{"decimal: ','", "n,m\n1.200,1\n", `n:number m:number | 1200 1`},
		{"decimal: '.'", "n;m\n1,234;1\n12,5;2\n", `n:text m:number | "1,234" 1 | "12,5" 2`},
	} {
		tb, definitions := newTable(t), must(config.Parse([]byte("datasets: {d: {read: {"+c.read+"}}}")))
		s := must(stageFile(t.Context(), tb, File{Content: strings.NewReader(c.in)}, newRules(table.Layout{}, definitions.Datasets["d"]), ""))
		warned := strings.Contains(strings.Join(s.Warnings, " "), "is not spelled as read.")
		if got := printed(t, tb, s); got != c.want || warned != strings.Contains(c.want, ":text") {
			t.Errorf("%s, %q: got %s with %q, want %s", c.read, c.in, got, s.Warnings, c.want)
		}
	}
}

func TestRecipe(t *testing.T) {
	const file = "Sales;;;\nregion;Q1;;note\n;units;value;\nNorth;1;2,5;a\n;3;4,5;b\nSubtotal;4;7;\nSouth;5;6;c\nx;y\nprinted today\n"
	definitions := must(config.Parse([]byte(`
datasets:
  d:
    read:
      recipe:
        - header_rows: [2, 3]
        - drop_rows: [8]
        - drop_matching: {column: region, pattern: ^Sub}
        - drop_last: 1
        - fill_down: [region]`)))
	tb := newTable(t)
	s := must(stageFile(t.Context(), tb, File{Content: strings.NewReader(file)}, newRules(table.Layout{}, definitions.Datasets["d"]), ""))
	const want = `region:text Q1 units:number Q1 value:number note:text | "North" 1 2.5 "a" | "North" 3 4.5 "b" | "South" 5 6 "c"`
	if got := strings.TrimSpace(printed(t, tb, s)); got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}
