package expr

import "testing"

func TestNames(t *testing.T) {
	expect(t, `
		I => 7|-2|NULL
		issue.user.login => ann|bo|cy
		"Issue".user."login" => ann|bo|cy
		"größe in cm" + 1 /* one */ -- more => 2|3|4
		interval - 1 => 0|1|2
		case when i > 0 then end else interval end => 4|2|3
		date > date '2000-01-01' => true|false|NULL`)
}

func TestArithmetic(t *testing.T) {
	expect(t, `
		1 + 2 * 3 - i => 0|9|NULL
		i * d => 139.3|15.1|NULL
		0.1 + 0.2 = 0.3 => true|true|true
		big * d => 183545103533410038559.3|-7.55|NULL
		i / 2 => 3.5|-1|NULL
		i / f => 2.8|NULL|NULL
		i // 2 => 3|-1|NULL
		i // 0 => NULL|NULL|NULL
		d % 2 => 1.9|-1.55|NULL
		w // 7 => 14285714285714285714285714285714285714|0|NULL
		-d => -19.9|7.55|NULL
		-9223372036854775808 + 0 * i => -9223372036854775808|-9223372036854775808|NULL
		-2 ^ 2 => 4|4|4
		big + 1 => eval: + failed on 9223372036854775807 and 1: the result is out of range
		w + 1 => eval: + failed on 99999999999999999999999999999999999999 and 1: the result is out of range
		date + 1 => 2024-02-01|1970-01-01|NULL
		date - '2024-01-01' => 30|-19724|NULL
		date + interval 1 month => 2024-02-29T00:00:00Z|1970-01-31T00:00:00Z|NULL
		interval '1 day 1.5 hours' + date => 2024-02-01T01:30:00Z|1970-01-01T01:30:00Z|NULL
		date - interval (i) days => 2024-01-24T00:00:00Z|1970-01-02T00:00:00Z|NULL
		date + big => eval: + failed on 2024-01-31 and 9223372036854775807: the result is outside the years 1 to 9999
		ts at time zone 'Europe/Berlin' => 2024-07-02T00:30:00.5Z|1970-01-01T00:00:00Z|NULL`)
}

func TestConditions(t *testing.T) {
	expect(t, `
		w > 0.00000000000000000000000000000000000001 => true|false|NULL
		i = '7' => true|false|NULL
		i = '7.4' => false|false|NULL
		ts >= '2024-07-01' => true|false|NULL
		b and null => NULL|false|NULL
		b or null => true|NULL|NULL
		not b => false|true|NULL
		b is not true => false|true|true
		i is distinct from 7 => false|true|true
		i + 0 not between -2 and 6.5 => true|false|NULL
		i in (7, null) => true|NULL|NULL
		i in (7.0, -2.5, 3, 1e30) => true|false|NULL
		s not in ('a', 'b', '12', null) => NULL|false|NULL
		s like 'h_l%' => true|false|NULL
		s ilike '%É%O' => true|false|NULL
		'5%' like '_!%' escape '!' => true|true|true
		case i when 7 then 'a' when -2 then s end => a|12|NULL
		coalesce(i, d, 0.125) => 7|-2|0.125
		if(b, w, i) => 99999999999999999999999999999999999999|-2|NULL
		nullif(i + 0, 7) => NULL|-2|NULL
		greatest(i, d, null) => 19.9|-2|NULL
		least(s, 'a') => a|12|a`)
}

func TestOnlyRowsThatReachAnOperationFail(t *testing.T) {
	expect(t, `
		s::int => eval: cast to int failed on 'héllo': it is not a number
		case when i < 0 then s::int end => NULL|12|NULL
		i < 0 and s::int = 12 => false|true|NULL
		s::int = 12 and i < 0 => false|true|NULL
		s::int = 13 or big + 1 < 0 or b => true|false|NULL
		s::int = 12 and i > 0 => eval: cast to int failed on 'héllo': it is not a number
		i > 0 or s::int = 12 => true|true|NULL
		coalesce(nullif(i, -2), s::int) => 7|12|NULL
		if(i = 100, 'x'::int, 0) => 0|0|0
		big + nullif(i, 7) => NULL|-1|NULL`)
}

func TestCasts(t *testing.T) {
	expect(t, `
		try_cast(s as bigint) => NULL|12|NULL
		d::int => 20|-8|NULL
		f::int => 2|0|NULL
		d::text => 19.9|-7.55|NULL
		d::decimal(3,1) => 19.9|-7.6|NULL
		try_cast(d as decimal(2,1)) => NULL|-7.6|NULL
		big::int => eval: cast to int failed on 9223372036854775807: the result is out of range
		ts::date => 2024-07-01|1969-12-31|NULL
		ts || '' => 2024-07-01 22:30:00.5|1969-12-31 23:00:00|NULL
		'2024/1/5 3:04'::timestamp => 2024-01-05T03:04:00Z|2024-01-05T03:04:00Z|2024-01-05T03:04:00Z
		'9007199254740993.5'::number + i => 9007199254741000.5|9007199254740991.5|NULL
		'0.1234567890123'::number => eval: cast to number failed on '0.1234567890123': it has more than 12 digits after the point; cast it to DECIMAL(38, n) or DOUBLE
		'[1, {"a": 2}]'::json => [1,{"a":2}]|[1,{"a":2}]|[1,{"a":2}]`)
}

func TestFunctions(t *testing.T) {
	expect(t, `
		upper(left(s, 2)) || right(s, -3) => HÉlo|12|NULL
		concat_ws('-', i, s, null) => 7-héllo|-2-12|
		lpad(i::text, 3, '0') => 007|0-2|NULL
		regexp_replace(s, '(l+)|2', '<\1>') => hé<ll>o|1<>|NULL
		round(d, 1) => 19.9|-7.6|NULL
		floor(big) => 9223372036854775807|1|NULL
		sqrt(i) => eval: sqrt failed on -2: the number is negative
		date_trunc('week', ts) => 2024-07-01T00:00:00Z|1969-12-29T00:00:00Z|NULL
		date_diff('month', date, ts) => 6|0|NULL
		strftime(date, '%-d %b %Y') => 31 Jan 2024|31 Dec 1969|NULL
		try_strptime(s, '%y') => NULL|2012-01-01T00:00:00Z|NULL
		j -> 'a' -> 'b' ->> 1 => 2.5|NULL|NULL
		'<' || j ->> -1 => NULL|<true|NULL
		json_array_length(j, '$.a.b') => 3|NULL|NULL`)
}

func TestAColumnWithNoTypeGoesAnywhere(t *testing.T) {
	for _, source := range []string{
		"none", "-none", "none * d", "none / 2", "year(none + 1)", "none - ts", "none + interval 1 day", "none = 'a'", "not none",
		"none in (1, 2, 3)", "none like 'a'", "s like none", "upper(none)", "round(none, 2)", "round(d, none)", "abs(none)",
		"none::date", "none ->> 'a'", "j -> none", "date_trunc('day', none)", "date_trunc(none, ts)", "strftime(none, '%Y')",
		"greatest(none, null)", "coalesce(none)", "if(none, 1, none)", "nullif(none, 1)", "none between 1 and 2",
	} {
		expect(t, source+" => NULL|NULL|NULL")
	}
	expect(t, "year(coalesce(none, '2024-01-01')) => 2024|2024|2024")
}

func TestResultTypes(t *testing.T) {
	schema, _ := sample(t)
	for source, want := range map[string]string{
		"i + 1": "integer", "i / 1": "double", "i * d": "decimal(38,2)", "d + 1": "decimal(38,2)", "1.5 * 2.25": "decimal(18,3)",
		"d::decimal(9,2) * 1.5": "decimal(18,3)", "coalesce(d, 0)": "decimal(18,2)", "coalesce(d, i)": "decimal(38,2)",
		"round(d, 1)": "decimal(18,1)", "1e-300": "double", "s::number": "decimal(38,12)", "d::number": "decimal(18,2)",
		"date + interval 1 day": "timestamp", "null": "null",
	} {
		if e, err := Compile(source, schema); err != nil || e.Type().String() != want {
			t.Errorf("%s: got %v, %v, want %s", source, e.Type(), err, want)
		}
	}
}
