package rest

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"
)

// idNames leaves out the likes of customer_id, which two records may share.
var idNames = []string{"id", "_id", "uuid", "guid", "gid", "sid"}

// overlap drops the records that an insert at the source has pushed from one page on to the next.
// A link or a cursor may be an offset in disguise, so it serves for all paging.
type overlap struct{ last map[xxh3.Uint128]bool }

// fresh returns a page's records without those that have an id and were, byte for byte, on the page before.
func (o *overlap) fresh(records [][]byte) [][]byte {
	kept, hashes := make([][]byte, 0, len(records)), make(map[xxh3.Uint128]bool, len(records))
	for _, record := range records {
		hash := xxh3.Hash128(record)
		if hashes[hash] = true; !o.last[hash] || !hasID(record) {
			kept = append(kept, record)
		}
	}
	o.last = hashes
	return kept
}

func hasID(record []byte) (found bool) {
	gjson.ParseBytes(record).ForEach(func(name, value gjson.Result) bool {
		found = slices.Contains(idNames, strings.ToLower(name.Str)) && value.String() != ""
		return !found
	})
	return found
}
