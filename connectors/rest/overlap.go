package rest

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"
)

// idNames leaves out the likes of customer_id, which two records may share.
var idNames = []string{"id", "_id", "uuid", "guid", "gid", "sid"}

// overlap drops the records that an insert at the source has pushed from one page on to the next.
// A link or a cursor may be an offset in disguise, so it serves for all paging.
type overlap struct {
	last, spare hashSet
}

// fresh returns a page's records without those that have an id and were, byte for byte, on the page before.
// It also returns the hashes of all of them.
func (o *overlap) fresh(records [][]byte) (kept [][]byte, all []byte) {
	kept, all = make([][]byte, 0, len(records)), make([]byte, 0, 16*len(records))
	o.spare = append(o.spare[:0], make(hashSet, 2<<bits.Len(uint(len(records))))...)
	for _, record := range records {
		hash := xxh3.Hash128(record)
		*o.spare.slot(hash), all = hash, binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(all, hash.Lo), hash.Hi)
		if o.last == nil || *o.last.slot(hash) != hash || !hasID(record) {
			kept = append(kept, record)
		}
	}
	o.last, o.spare = o.spare, o.last
	return kept, all
}

// hashSet is a power of two of slots, at least half of them zero. A map would hash the hashes again.
type hashSet []xxh3.Uint128

func (s hashSet) slot(hash xxh3.Uint128) *xxh3.Uint128 {
	for at := hash.Lo; ; at++ {
		if slot := &s[at&uint64(len(s)-1)]; *slot == hash || *slot == (xxh3.Uint128{}) {
			return slot
		}
	}
}

func hasID(record []byte) (found bool) {
	gjson.ParseBytes(record).ForEach(func(name, value gjson.Result) bool {
		found = slices.Contains(idNames, strings.ToLower(name.Str)) && value.String() != ""
		return !found
	})
	return found
}
