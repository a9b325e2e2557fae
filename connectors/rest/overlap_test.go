package rest

import "testing"

func TestRecordsThatMoveToTheNextPage(t *testing.T) {
	const x, y, z = `{"id":1}`, `{"n":0,"Id":"b"}`, `{"id":3}`
	pages := func(first, second, want string) exchange {
		return exchange{"paging: page", []string{"/?page=1 => [" + first + "]", "/?page=2 => [" + second + "]", "/?page=3 => []"}, want}
	}
	play(t, nil, map[string]exchange{
		"the offset counts the repeat": {"paging: offset", []string{
			"/?offset=0 => [" + x + "," + y + "]", "/?offset=2 => [" + y + "," + z + "]", "/?offset=4 => [" + z + "]", "/?offset=5 => []"}, x + y + z},
		"a link":          {"", []string{"/ => Link: </2>; rel=next | [" + x + "]", "/2 => [" + x + "," + z + "]"}, x + z},
		"two inserts":     pages(x+","+y, x+","+y+","+z, x+y+z),
		"no id":           pages(a+","+b, b+","+c, a+b+b+c),
		"a null id":       pages(x+`,{"id":null}`, `{"id":null}`, x+`{"id":null}{"id":null}`),
		"changed":         pages(x, `{"id":1,"n":2}`, x+`{"id":1,"n":2}`),
		"within one page": pages(x+","+x, z, x+x+z),
	})
}
