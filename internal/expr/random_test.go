package expr

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"sluice/internal/column"
)

var seeds = flag.Int("seeds", 2, "how many sets of random expressions to compare with DuckDB")

// grammar gives, for each kind of value, its leaves and then its forms. In a form, @X is a value of kind X.
var grammar = map[string][2][]string{
	"@I": {
		split("i|k|k|0|1|-2|10|null::bigint"),
		split("(@I + @I)|(@I - @I)|(@I * @I)|(@I // @I)|(@I % @I)|(- @I)|abs(@I)|length(@S)|strpos(@S, @S)|year(@T)|dayofweek(@T)|" +
			"date_diff('day', @T, @T)|date_diff('month', @T, @T)|try_cast(@N as integer)|coalesce(@I, @I)|nullif(@I, @N)|" +
			"if(@B, @I, @I)|greatest(@I, @I)|(case @I when @I then @I when 1 then @I end)|(@B)::bigint"),
	},
	"@N": {
		split("d|d|w|k|0.5|-1.25|19.99|7"),
		split("(@N + @N)|(@N - @I)|(@N * k)|(d * @N)|(- @N)|abs(@N)|round(@N, 1)|round(@N)|trunc(@N)|coalesce(@L, @L)|least(@L, @L)|" +
			"(case when @B then @L else @L end)|try_cast(@N as decimal(9,1))"),
	},
	// DuckDB rounds when it mixes decimals that together need over 38 digits; these never do.
	"@L": {
		split("d|w|k|0.5|-1.25"),
		split("d|(d + k)|coalesce(@L, @L)|greatest(@L, @L)|if(@B, @L, @L)"),
	},
	"@F": {
		split("f|f|d::double|k::double"),
		split("(@F + @F)|(@F - k)|(@F * @F)|(@F / @F)|(k / @F)|abs(@F)|floor(@F)|round(@F, 1)|coalesce(@F, k)|greatest(@F, @F)"),
	},
	"@S": {
		split("s|s|u|'a'|''|'é,'|null::text"),
		split("upper(@S)|lower(@S)|trim(@S)|trim(@S, @S)|substr(@S, k)|substr(@S, abs(k), 2)|left(@S, k)|right(@S, k)|reverse(@S)|" +
			"replace(@S, @S, @S)|concat(@S, @I)|concat_ws(@S, @S, @S)|split_part(@S, @S, k)|lpad(@S, k::integer, 'xé')|repeat(@S, k)|" +
			"coalesce(@S, @S)|nullif(@S, @S)|least(@S, @S)|(case when @B then @S when @B then @S end)|(@T)::text"),
	},
	"@T": {
		split("ts|dt|ts|timestamp '2024-01-31 12:00:00'"),
		split("(@T + interval (k) month)|(@T - interval 36 hour)|date_trunc('week', @T)|(@T)::date|last_day(@T)|coalesce(@T, @T)|greatest(@T, @T)"),
	},
	"@B": {
		split("b|b|true|false|null::boolean"),
		split("(@B and @B)|(@B or @B)|(@B and @B or @B)|(not @B)|(@I < @I)|(@N = @N)|(@N >= @I)|(@F > @F)|(@S <> @S)|(@S <= @S)|(@T < @T)|" +
			"(@I is null)|(@B is not true)|(@N is distinct from @N)|(@I between @I and @N)|(@I in (@I, @I))|(@N not in (0, 7, 0.5, -2.5))|" +
			"(@S in ('a', '', 'ABC', null))|(@S like @S)|(@S ilike '%a_%')|contains(@S, @S)|starts_with(@S, @S)"),
	},
}

var kindMark = regexp.MustCompile(`@[A-Z]`)

func randomExpressions(seed uint64, count int) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	var expand func(form string, depth int) string
	expand = func(form string, depth int) string {
		return kindMark.ReplaceAllStringFunc(form, func(kind string) string {
			choices := grammar[kind][bit(random.IntN(4) < depth)]
			return expand(choices[random.IntN(len(choices))], depth-1)
		})
	}
	kinds := split("@I|@N|@F|@S|@T|@B|@B")
	sources := make([]string, count)
	for i := range sources {
		sources[i] = expand(kinds[i%len(kinds)], 4)
	}
	return sources
}

// rowByRow evaluates each row alone, and checks that company makes no difference: the rows that
// work give the same together, with text coded and among entries that no row uses.
func rowByRow(t *testing.T, source string, e *Expr, frame column.Frame) []string {
	t.Helper()
	answers := make([]string, frame.Len)
	var working []int32
	for i := range answers {
		answers[i] = failedText
		if v, err := e.Eval(frame.Slice(i, i+1)); err == nil {
			checkShape(t, source, e, v, 1)
			answers[i], working = printed(v)[0], append(working, int32(i))
		}
	}
	if _, err := e.Eval(frame); (err == nil) != (len(working) == frame.Len) {
		t.Errorf("%s: %d of %d rows work alone, but together the error is %v", source, len(working), frame.Len, err)
	}
	for _, rows := range [][]int32{working, slices.Repeat(working, 3)} {
		v, err := e.Eval(frame.Take(rows))
		if err != nil {
			t.Errorf("%s: rows that work alone fail together: %v", source, err)
			break
		}
		checkShape(t, source, e, v, len(rows))
		for i, got := range printed(v) {
			if want := answers[rows[i]]; got != want {
				t.Errorf("%s: row %d is %q alone and %q among others", source, rows[i], want, got)
				break
			}
		}
	}
	return answers
}
