package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	for _, test := range []struct{ name, valid, want string }{
		{"x", "", ""},
		{"x", "y z", "; expected one of y, z"},
		{"X", "y x", `; did you mean "x"?`},
		{"regoin", "reason region", `; did you mean "region"?`},
		{"customerid", "customer_ids customer_id", `; did you mean "customer_id"?`},
		{"total", "a b c d e f g h i j k l m n", "; expected one of a, b, c, d, e, f, g, h, i, j, k, l and 2 more"},
	} {
		if got := Hint(test.name, strings.Fields(test.valid)); got != test.want {
			t.Errorf("%s among %s: got %q, want %q", test.name, test.valid, got, test.want)
		}
	}
}

func TestNearestAmongManyLongNames(t *testing.T) {
	long := strings.Repeat("ab", 2000)
	var valid []string
	for i := range 2000 {
		valid = append(valid, fmt.Sprintf("%04d%s%04d", i, long, i))
	}
	if got := Nearest("0777"+long+"777", valid); got != valid[777] {
		t.Errorf("got %q", clip(got))
	}
}
