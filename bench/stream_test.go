package main

import (
	"strings"
	"testing"
)

func TestExpectNewest(t *testing.T) {
	// Orders 2 and 3 were in flight together, and 5 was refused.
	posts := []post{{0, 1, true}, {2, 5, true}, {3, 4, true}, {6, 7, true}, {8, 9, false}, {10, 11, true}}
	for _, c := range []struct {
		ids  []int64
		want string
	}{
		{[]int64{2, 4, 6}, ""},
		{[]int64{3, 4, 5, 6}, ""},
		{[]int64{2, 3, 6}, "order 4 was accepted and is missing"},
		{nil, "order 6 was accepted and is missing"},
		{[]int64{4, 6, 6}, "order 6 is there twice"},
		{[]int64{6, 7}, "order 7 was never sent"},
		{[]int64{1, 2, 3, 4, 6}, "retention has not removed the first order"},
	} {
		var got string
		if err := expectNewest(posts, c.ids, 10); err != nil {
			got = strings.TrimPrefix(err.Error(), "wrong result: ")
		}
		if got != c.want {
			t.Errorf("%v: got %q, want %q", c.ids, got, c.want)
		}
	}
}
