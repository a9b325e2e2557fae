package config

import (
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

const maxRow = math.MaxInt32

var (
	delimiterWords = map[string]string{"tab": "\t", `\t`: "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
	decimalWords   = map[string]string{",": ",", "comma": ",", ".": ".", "point": "."}

	// encodingNames has the common names that htmlindex lacks, without their punctuation.
	encodingNames = map[string]string{
		"utf8sig": "utf-8", "utf8bom": "utf-8", "ansi": "windows-1252", "latin9": "iso-8859-15", "macroman": "macintosh",
		"shiftjis": "shift_jis", "cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5", "cp874": "windows-874",
	}
	encodingFamily = regexp.MustCompile(`^(utf|ucs|iso8859|windows|euc|koi8|us)`)
	punctuation    = strings.NewReplacer("-", "", "_", "", " ", "")
)

func (r reader) fileReading(n *yaml.Node) Read {
	s := r.settings(n, "delimiter", "skip_rows", "header", "encoding", "decimal", "date_formats", "null_values", "sheet", "recipe")
	read := Read{
		Delimiter:   r.in("delimiter").delimiter(s.get("delimiter")),
		Encoding:    r.in("encoding").encoding(s.get("encoding")),
		Decimal:     r.in("decimal").decimal(s.get("decimal")),
		DateFormats: r.in("date_formats").dateFormats(s.get("date_formats")),
		NullValues:  r.in("null_values").nullValues(s.get("null_values")),
		Sheet:       r.in("sheet").optional(s.get("sheet"), "a sheet's name").Value,
		Recipe:      r.in("recipe").recipe(s.get("recipe")),
	}
	if n := s.get("skip_rows"); !isNull(n) {
		read.SkipRows = r.in("skip_rows").countUpTo(n, 0, maxRow)
	}
	if n := s.get("header"); !isNull(n) {
		read.Header = new(r.in("header").flag(n))
	}
	return read
}

func (r reader) countUpTo(n *yaml.Node, least, most int64) int {
	count := r.count(n, least)
	if count > most {
		r.errorf(n.Line, "%d is too many; the most is %d", count, most)
	}
	return int(count)
}

func (r reader) delimiter(n *yaml.Node) string {
	if isNull(n) {
		return ""
	}
	if character, known := delimiterWords[fold(n.Value)]; known {
		return character
	}
	if len(n.Value) != 1 || n.Value[0] >= utf8.RuneSelf || strings.ContainsAny(n.Value, "\"'\r\n") {
		r.expected(n, "one ASCII character other than a quote or a line break, or tab, comma, semicolon, pipe or space")
	}
	return n.Value
}

func (r reader) decimal(n *yaml.Node) string {
	if isNull(n) {
		return ""
	}
	mark, known := decimalWords[fold(n.Value)]
	if !known {
		r.expected(n, `comma, point, "," or "."`)
	}
	return mark
}

// encoding returns a spelling that htmlindex knows.
func (r reader) encoding(n *yaml.Node) string {
	if isNull(n) {
		return ""
	}
	bare := punctuation.Replace(fold(n.Value))
	hyphened := strings.Replace(encodingFamily.ReplaceAllString(bare, "$1-"), "iso8859", "iso-8859", 1)
	for _, name := range []string{fold(n.Value), bare, hyphened, encodingNames[bare]} {
		// Replacement stands for the encodings that htmlindex knows by name and cannot decode.
		if found, err := htmlindex.Get(name); err == nil && found != encoding.Replacement {
			return name
		}
	}
	r.expected(n, "an encoding such as utf-8, utf-16, windows-1252, iso-8859-2 or shift_jis")
	return ""
}

func (r reader) dateFormats(n *yaml.Node) []string {
	var formats []string
	for _, item := range r.oneOrMore(n) {
		format, ok := r.text(item, "a format such as DD/MM/YYYY")
		if _, _, err := DateLayout(format.Value); ok && err != nil {
			r.errorf(item.Line, "%v", err)
		}
		formats = append(formats, format.Value)
	}
	return formats
}

func (r reader) nullValues(n *yaml.Node) []string {
	// Alone, null leaves the setting out, but NULL is what files hold.
	if n != nil && isNull(n) && strings.HasPrefix(n.Value, "N") {
		return []string{n.Value}
	}
	var values []string
	for _, item := range r.oneOrMore(n) {
		if item.Kind != yaml.ScalarNode {
			r.expected(item, "a value such as NA")
		}
		values = append(values, item.Value)
	}
	return values
}
