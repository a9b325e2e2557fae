package store

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"
)

// Checksum is the one that the store's format uses.
func Checksum(data []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(data)) }

// Seal adds a checksum to a JSON object, as its last member.
func Seal(object []byte) []byte {
	body := slices.Clip(object[:len(object)-1])
	return fmt.Appendf(body, `,"sum":%q}`, Checksum(body))
}

// Intact reports whether data is as Seal returned it.
func Intact(data []byte) bool {
	body := data[:max(0, len(data)-len(Seal([]byte("{}")))+1)]
	return string(data[len(body):]) == fmt.Sprintf(`,"sum":%q}`, Checksum(body))
}
