package expr

// Names returns the names of the columns that an expression uses, once for each use.
func Names(source string) (names []string, err error) {
	root, err := parse(source)
	if err != nil {
		return nil, err
	}
	var visit func(t *term)
	visit = func(t *term) {
		if t.kind == nameTerm {
			names = append(names, t.name)
		}
		for _, arg := range t.args {
			visit(arg)
		}
		if t.clauses.filter != nil {
			visit(t.clauses.filter)
		}
		for _, o := range t.clauses.order {
			visit(o.by)
		}
	}
	visit(root)
	return names, nil
}
