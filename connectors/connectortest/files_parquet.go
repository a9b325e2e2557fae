package connectortest

import (
	"bytes"
	"crypto/rand"

	"github.com/parquet-go/parquet-go"
)

type noted struct {
	ID   int64  `parquet:"id"`
	Note string `parquet:"note"`
}

const groupRows = 2000

func parquetOf[T any](c *fileTrial, rows []T) []byte {
	var out bytes.Buffer
	c.Must(parquet.Write(&out, rows, parquet.MaxRowsPerRowGroup(groupRows)))
	return out.Bytes()
}

var parquetCases = map[string]func(c *fileTrial){
	"a key column takes the new rows of a Parquet file": func(c *fileTrial) {
		c.write("a.parquet", parquetOf(c, []noted{{1, "a"}, {3, "a"}}))
		c.define("a.parquet", "", "")
		c.pull("1a 3a")
		c.define("a.parquet", "key_column: id", "")
		c.pull("1a 3a")
		c.idle()
		c.write("a.parquet", parquetOf(c, []noted{{2, "b"}, {3, "b"}, {4, "b"}}))
		c.Restart()
		c.pull("1a 2b 3a 4b")
		c.idle()
		c.full("2b 3b 4b")
	},
	"row groups below the watermark are not read": func(c *fileTrial) {
		rows := make([]noted, 10*groupRows+5)
		for i := range rows {
			rows[i] = noted{int64(i), rand.Text()}
		}
		c.write("a.parquet", parquetOf(c, rows[:10*groupRows]))
		c.define("a.parquet", "key_column: id", "")
		c.Pull("d")
		grown := parquetOf(c, rows)
		clear(grown[4 : len(grown)*3/4]) // reading any of this would fail
		c.write("a.parquet", grown)
		most := len(grown) / 4
		if c.fixture.Whole {
			most = 2 * len(grown)
		}
		c.sends(most, func() { c.Pull("d") })
		if got := c.Describe("d").Rows; got != int64(len(rows)) {
			c.T.Errorf("the dataset has %d rows, want %d", got, len(rows))
		}
	},
	"old row groups with a null key are read": func(c *fileTrial) {
		type timed struct {
			At   int64  `parquet:"at,optional,timestamp(millisecond)"` // 0 is written as null
			ID   int64  `parquet:"id"`
			Note string `parquet:"note"`
		}
		rows := make([]timed, 4*groupRows+1)
		for i := range rows {
			rows[i] = timed{may.UnixMilli() + int64(i)*1000, int64(i), "a"}
		}
		c.write("a.parquet", parquetOf(c, rows[:4*groupRows]))
		c.define("a.parquet", "key_column: at", "")
		c.Pull("d")
		rows[2*groupRows] = timed{0, -1, "a"}
		grown := parquetOf(c, rows)
		clear(grown[4 : len(grown)/3])
		c.write("a.parquet", grown)
		if batches := c.Pull("d"); len(batches) != 1 || batches[0].RowCount != 2 {
			c.T.Errorf("the pull made %v, want the new row and the one with no key", batches)
		}
	},
	"a key column on another format": func(c *fileTrial) {
		c.put("a.csv", "1a")
		for _, update := range []string{"", "update: replace"} {
			c.define("a.csv", "key_column: id", update)
			c.fails("a.csv", "key_column", "Parquet")
		}
	},
}

var parquetPatternCases = map[string]func(c *fileTrial){
	"Parquet files that differ in their columns": func(c *fileTrial) {
		type other struct {
			Extra float64 `parquet:"extra"`
			Note  string  `parquet:"NOTE"`
			ID    int32   `parquet:"id"`
		}
		c.write("a.parquet", parquetOf(c, []noted{{1, "a"}}))
		c.write("b.parquet", parquetOf(c, []other{{0.5, "b", 2}}))
		c.write("c.parquet", parquetOf(c, []noted{{3, "a"}}))
		c.define("*.parquet", "key_column: id", "")
		if batches := c.pull("1a 2b 3a"); len(batches) != 1 || string(c.All("d")[1]["extra"]) != "0.5" {
			c.T.Errorf("the batches are %v, and the rows %s", batches, c.All("d"))
		}
		c.write("d.parquet", parquetOf(c, []struct{ Other int64 }{{4}}))
		c.fails("d.parquet", `"id"`)
	},
	"Parquet files that share a key": func(c *fileTrial) {
		type dated struct {
			Day  int32  `parquet:"day,date"`
			ID   int64  `parquet:"id"`
			Note string `parquet:"note"`
		}
		c.write("a.parquet", parquetOf(c, []dated{{18000, 1, "a"}, {18000, 2, "a"}}))
		c.define("*.parquet", "key_column: day", "")
		c.pull("1a 2a")
		c.write("b.parquet", parquetOf(c, []dated{{18000, 3, "b"}}))
		c.pull("1a 2a 3b")
		c.write("a.parquet", parquetOf(c, []dated{{18000, 1, "a"}, {18000, 2, "a"}, {18000, 4, "c"}}))
		c.pull("1a 2a 3b 4c")
		c.idle()
	},
	"newest with a key column": func(c *fileTrial) {
		c.write("a.parquet", parquetOf(c, []noted{{1, "a"}}))
		c.define("*.parquet", "key_column: id", "update: newest")
		c.pull("1a")
		c.write("b.parquet", parquetOf(c, []noted{{1, "a"}, {2, "b"}}))
		c.pull("2b")
		c.pull("")
	},
}
