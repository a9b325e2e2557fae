package connectortest

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"sluice/internal/client"
)

var fileCases = map[string]func(c *fileTrial){
	"one file replaces the rows": func(c *fileTrial) {
		c.put("a.csv", "1a 2a")
		c.define("a.csv", "", "")
		c.pull("1a 2a", "a.csv")
		c.idle()
		c.put("a.csv", "1b 3b")
		c.pull("1b 3b", "a.csv")
		c.Remove("a.csv")
		c.fails("a.csv")
		c.want("1b 3b")
	},
	"a file written twice within a moment": func(c *fileTrial) {
		c.define("a.csv", "", "")
		for _, rows := range []string{"1a", "1b"} {
			c.Put("a.csv", csvOf(rows), time.Now())
			c.pull(rows)
		}
		c.idle()
	},
	"a newer copy takes the place of a held one": func(c *fileTrial) {
		c.put("a.csv", "1a")
		c.define("a.csv", "", "on_new_columns: hold")
		c.pull("1a")
		c.Put("a.csv", []byte("id,note,stray\n2,b,x\n"), time.Now().Add(-time.Hour))
		held := c.pull("1a")
		c.put("a.csv", "3c")
		c.pull("3c")
		if _, err := c.ChangeBatches(c.T.Context(), "d", "delete", []int64{held[0].ID}); err == nil {
			c.T.Error("the held copy is still there")
		}
	},
	"an edited path": func(c *fileTrial) {
		c.put("a.csv", "1a")
		c.put("b.csv", "2b")
		for _, step := range [][2]string{{"a.csv", "1a"}, {"b.csv", "2b"}, {"a.csv", "1a"}} {
			c.define(step[0], "", "")
			c.pull(step[1])
		}
	},
	"an idle pull downloads nothing": func(c *fileTrial) {
		rows := "1" + strings.Repeat("a", 200_000)
		c.put("a.csv", rows)
		c.define("a.csv", "", "")
		c.pull(rows)
		c.Restart()
		c.sends(20_000, c.idle)
		c.put("a.csv", rows)
		if batches := c.pull(rows); len(batches) > 0 {
			c.T.Errorf("the same content made the batches %v", batches)
		}
		c.Restart()
		c.sends(20_000, c.idle)
	},
	"formats": func(c *fileTrial) {
		var packed, zipped, workbook bytes.Buffer
		packer, zipper := gzip.NewWriter(&packed), zip.NewWriter(&zipped)
		_, err := packer.Write(csvOf("1gz"))
		c.Must(errors.Join(err, packer.Close()))
		entry, err := zipper.Create("a.csv")
		c.Must(err)
		_, err = entry.Write(csvOf("1zip"))
		c.Must(errors.Join(err, zipper.Close()))
		c.put("a.csv", "1xlsx")
		c.define("a.csv", "", "")
		c.Pull("d")
		c.Must(c.CopyRows(c.T.Context(), &workbook, "d", "xlsx", client.RowOptions{}))
		for ending, content := range map[string][]byte{
			"gz": packed.Bytes(), "zip": zipped.Bytes(), "xlsx": workbook.Bytes(), "parquet": parquetOf(c, []noted{{1, "parquet"}}),
			"json": []byte(`[{"id":1,"note":"json"}]`), "ndjson": []byte(`{"id":1,"note":"ndjson"}` + "\n"), "tsv": []byte("id\tnote\n1\ttsv\n"),
		} {
			c.write("a."+ending, content)
			c.define("a."+ending, "", "")
			c.pull("1" + ending)
		}
	},
	"test and preview": func(c *fileTrial) {
		c.put("a.csv", "1a 2a 3a")
		c.define("a.csv", "", "")
		c.Must(c.TestConnection(c.T.Context(), "c"))
		preview, err := c.PreviewSource(c.T.Context(), "c", []byte("{"+c.source("a.csv")+"}"), 2)
		if c.Must(err); len(preview.Rows) != 2 || len(preview.Columns) != 2 || c.Describe("d").Rows != 0 {
			c.T.Errorf("the preview is %s under %v", preview.Rows, preview.Columns)
		}
	},
	"failures": func(c *fileTrial) {
		c.put("a.csv", "1a")
		c.define("a.csv", "", "")
		c.pull("1a")
		c.WantFailures(c.Failing...)
		c.define("a.csv", "", "")
		if c.pull("1a"); c.Describe("d").Error != "" {
			c.T.Error("the error stays after a pull that worked")
		}
	},
}

var patternCases = map[string]func(c *fileTrial){
	"each file once, in the order of names": func(c *fileTrial) {
		c.put("in/c.csv", "3a")
		c.put("in/b.csv", "2a")
		c.put("in/b.txt", "9x")
		c.put("in/below/b.csv", "9x")
		c.put("other/b.csv", "9x")
		c.define("in/*.csv", "", "")
		first := c.pull("2a 3a", "in/b.csv", "in/c.csv")
		c.Put("in/a.csv", csvOf("1a"), may.AddDate(-10, 0, 0))
		c.put("in/c.csv", "3b")
		c.Restart()
		c.pull("1a 2a 3b", "in/a.csv", "in/c.csv")
		_, err := c.ChangeBatches(c.T.Context(), "d", "delete", []int64{first[0].ID})
		c.Must(err)
		c.Remove("in/a.csv")
		c.idle()
		c.put("in/b.csv", "2a")
		c.pull("1a 3b")
	},
	"dates in names and folders": func(c *fileTrial) {
		c.put("2020/s-05-02.csv", "2a")
		c.put("2019/s-12-31.csv", "1a")
		c.put("2020/s-05-xx.csv", "9x")
		c.put("2021/other.csv", "9x")
		c.put("misc/s-05-03.csv", "9x")
		c.define("<yyyy>/s-<mm>-<dd>.csv", "", "")
		c.pull("1a 2a", "2019/s-12-31.csv", "2020/s-05-02.csv")
	},
	"replace ends with the last": func(c *fileTrial) {
		c.put("b.csv", "2a")
		c.put("a.csv", "1a")
		c.define("*.csv", "", "update: replace")
		c.pull("2a")
		c.idle()
		c.full("2a")
		c.define("a.csv", "", "")
		c.pull("1a")
	},
	"newest": func(c *fileTrial) {
		c.put("a.csv", "1a")
		c.define("*.csv", "", "update: newest")
		c.pull("1a")
		c.put("b.csv", "2a")
		c.put("c.csv", "3a")
		c.pull("2a 3a")
		c.pull("")
		c.idle()
		c.put("d.csv", "4a")
		c.write("e.csv", []byte(unclosed))
		if _, err := c.Refresh(c.T.Context(), "d", false); err == nil {
			c.T.Fatal("a broken file was taken")
		}
		c.put("e.csv", "5a")
		c.pull("4a 5a")
		c.pull("")
	},
	"merge": func(c *fileTrial) {
		c.put("a.csv", "1a 2a")
		c.put("b.csv", "2b")
		c.define("*.csv", "", "update: merge, primary_key: [id]")
		c.pull("1a 2b")
	},
	"full": func(c *fileTrial) {
		c.put("a1.csv", "1a")
		c.put("a2.csv", "2a")
		c.put("a3.csv", "3a")
		c.put("b.csv", "4a")
		c.define("*.csv", "", "")
		first := c.pull("1a 2a 3a 4a")
		_, err := c.ChangeBatches(c.T.Context(), "d", "delete", []int64{first[0].ID})
		c.Must(err)
		c.Remove("a2.csv")
		c.define("a*.csv", "", "")
		c.full("1a 3a")
		c.idle()
		c.put("a2.csv", "2a")
		c.define("*.csv", "", "")
		c.pull("1a 2a 3a 4a", "a2.csv", "b.csv")
	},
	"a file that fails stops the pull": func(c *fileTrial) {
		c.put("a.csv", "1a")
		c.write("b.csv", []byte(unclosed))
		c.put("c.csv", "3a")
		c.define("*.csv", "", "")
		if _, err := c.Refresh(c.T.Context(), "d", false); err == nil {
			c.T.Fatal("a broken file was taken")
		}
		c.fails("b.csv", "line")
		c.want("1a")
		c.put("b.csv", "2a")
		c.pull("1a 2a 3a", "b.csv", "c.csv")
	},
	"names of unfinished files": func(c *fileTrial) {
		for _, name := range []string{"a.csv.part", "a.csv.tmp", "a.csv.filepart", "a.csv.crdownload", "A.TMP", ".a.csv.Xy12", "~$a.csv"} {
			c.put("in/"+name, "1a")
		}
		c.put(".snapshot/a.csv", "1a")
		c.write("in/a.csv", nil)
		c.define("*/*", "", "")
		c.idle()
		c.put("in/a.csv", "1a 2a")
		c.pull("1a 2a", "in/a.csv")
	},
	"a growing file waits, with those after it": func(c *fileTrial) {
		c.put("a.csv", "1a")
		c.put("c.csv", "3a")
		c.define("*.csv", "settle: 1500ms", "")
		content, done := csvOf("2b"), make(chan struct{})
		c.Put("b.csv", content, time.Now())
		var writer sync.WaitGroup
		writer.Go(func() {
			for {
				select {
				case <-done:
					return
				case <-time.After(50 * time.Millisecond):
					content = append(content, "9,x\n"...)
					c.Put("b.csv", content, time.Now())
				}
			}
		})
		func() {
			defer writer.Wait()
			defer close(done)
			c.pull("1a", "a.csv")
		}()
		c.Put("b.csv", csvOf("2b"), time.Now())
		c.pull("1a 2b 3a", "b.csv", "c.csv")
		c.idle()
	},
	"what is listed can be pulled": func(c *fileTrial) {
		c.put("in/a [1] é+%20.csv", "1a")
		c.define("*.csv", "", "")
		listed, err := c.ListConnection(c.T.Context(), "c")
		if c.Must(err); len(listed) != 1 || listed[0].Name != "in/a [1] é+%20.csv" {
			c.T.Fatalf("the listing is %v", listed)
		}
		c.define(listed[0].Source["path"], "", "")
		c.pull("1a", listed[0].Name)
	},
	"a path cannot leave the folder": func(c *fileTrial) {
		c.define("*.csv", "", "")
		for _, path := range []string{"../a.csv", "in/../../*.csv", "/a.csv"} {
			_, err := c.Apply(c.T.Context(), fmt.Appendf(nil, "datasets: {d: {source: {connection: c, %s}}}", c.source(path)), false)
			if err == nil || !strings.Contains(err.Error(), path) {
				c.T.Errorf("the path %s gives %v", path, err)
			}
		}
	},
}

const unclosed = "id,note\n1,a\n2,\"b\n"
