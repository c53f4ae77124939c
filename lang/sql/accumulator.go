package sql

import (
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"millrace/record"
)

// An accumulator computes an aggregate. It copies what it keeps of its arguments. More may be added after a result.
type accumulator interface {
	add(e *env, args []value)
	result(e *env) value
}

// A merger can also take in another of its kind, which has seen the rows after its own.
type merger interface {
	merge(e *env, later accumulator)
}

type count struct{ n int64 }

func newCount() accumulator                      { return &count{} }
func (c *count) add(_ *env, args []value)        { c.n += bit(!hasNull(args)) }
func (c *count) merge(_ *env, later accumulator) { c.n += later.(*count).n }
func (c *count) result(*env) value               { return record.LongValue(c.n) }

// An extreme finds the least or greatest of its last argument, and gives the first argument of that row.
type extreme struct {
	sign         int
	best, wanted value
}

func (x *extreme) add(_ *env, args []value) {
	if v := args[len(args)-1]; !v.IsNull() && (x.best.IsNull() || order(v, x.best) == x.sign) {
		x.best = v.Clone()
		if x.wanted = x.best; len(args) > 1 {
			x.wanted = args[0].Clone()
		}
	}
}

func (x *extreme) merge(_ *env, later accumulator) {
	if other := later.(*extreme); !other.best.IsNull() && (x.best.IsNull() || order(other.best, x.best) == x.sign) {
		*x = *other
	}
}

func (x *extreme) result(*env) value { return x.wanted }

// An edge is the first or the last value.
type edge struct {
	last, skipsNulls, seen bool
	value                  value
}

func (x *edge) add(_ *env, args []value) {
	if (x.last || !x.seen) && (!x.skipsNulls || !args[0].IsNull()) {
		x.seen, x.value = true, args[0].Clone()
	}
}

func (x *edge) merge(_ *env, later accumulator) {
	if other := later.(*edge); other.seen && (x.last || !x.seen) {
		*x = *other
	}
}

func (x *edge) result(*env) value { return x.value }

type single struct {
	at pos
	edge
}

func (s *single) add(e *env, args []value) {
	if s.seen {
		s.at.failf("SINGLE_VALUE has more than one row")
	}
	s.edge.add(e, args)
}

func (s *single) merge(e *env, later accumulator) {
	if other := later.(*single); other.seen {
		s.add(e, []value{other.value})
	}
}

// A mode gets its values in order, so the least of the most frequent wins.
type mode struct {
	best, current   value
	most, repeating int64
}

func (m *mode) add(_ *env, args []value) {
	if args[0].IsNull() {
		return
	} else if m.current.IsNull() || order(args[0], m.current) != 0 {
		m.current, m.repeating = args[0].Clone(), 0
	}
	if m.repeating++; m.repeating > m.most {
		m.best, m.most = m.current, m.repeating
	}
}

func (m *mode) result(*env) value { return m.best }

type bitFold struct {
	combine func(a, b int64) int64
	value   value
}

func (f *bitFold) add(_ *env, args []value) {
	if v := args[0]; !v.IsNull() && f.value.IsNull() {
		f.value = record.LongValue(long(v))
	} else if !v.IsNull() {
		f.value = record.LongValue(f.combine(long(f.value), long(v)))
	}
}

func (f *bitFold) merge(e *env, later accumulator) { f.add(e, []value{later.result(e)}) }
func (f *bitFold) result(*env) value               { return f.value }

type sumKind struct {
	at             pos
	average, whole bool // the result is a long, so an average drops its fraction
}

// A sum keeps whole numbers, doubles and decimals apart, so that none rounds another.
// A double of few digits, such as a price, is added as a decimal.
type sum struct {
	*sumKind
	n, longs int64
	doubles  float64
	binaries int64        // how many of the n were doubles
	decimals *apd.Decimal // nil if there was none, and the longs have not overflowed
}

func (s *sum) add(e *env, args []value) {
	switch v := args[0]; {
	case v.IsNull():
		return
	case isWhole(v.Kind()):
		s.addLong(e, long(v))
	case isBinary(v.Kind()):
		s.addDouble(e, double(v))
	default:
		s.addDecimal(e.decimal(s.at, 0, v))
	}
	s.n++
}

func (s *sum) addLong(e *env, n int64) {
	if total, fits := addLongs(s.longs, n); fits {
		s.longs = total
	} else {
		s.addDecimal(e.decimals[0].SetInt64(n))
	}
}

func (s *sum) addDouble(e *env, f float64) {
	s.binaries++
	if whole, scale, ok := unscaled(f); ok {
		s.addDecimal(e.decimals[0].SetFinite(int64(whole), int32(-scale)))
	} else {
		s.doubles += f
	}
}

func (s *sum) addDecimal(d *apd.Decimal) {
	if s.decimals == nil {
		s.decimals = new(apd.Decimal)
	}
	s.at.computed(exact.Add(s.decimals, s.decimals, d))
}

func (s *sum) merge(e *env, later accumulator) {
	other := later.(*sum)
	s.n, s.doubles, s.binaries = s.n+other.n, s.doubles+other.doubles, s.binaries+other.binaries
	if s.addLong(e, other.longs); other.decimals != nil {
		s.addDecimal(other.decimals)
	}
}

func (s *sum) result(e *env) value {
	divisor := int64(1)
	if s.average {
		divisor = s.n
	}
	switch {
	case s.n == 0:
		return record.Null()
	case s.binaries == s.n:
		total := s.doubles
		if s.decimals != nil {
			total += e.decimalValue(s.at, e.decimals[0].Set(s.decimals)).Float64()
		}
		return record.DoubleValue(divideDoubles(total, float64(divisor)))
	case s.decimals == nil && s.binaries == 0 && (s.whole || !s.average):
		return record.LongValue(s.longs / divisor)
	}
	total := e.decimals[0].SetInt64(s.longs)
	if s.decimals != nil {
		s.at.computed(exact.Add(total, total, s.decimals))
	}
	if s.doubles != 0 {
		s.at.computed(exact.Add(total, total, e.decimal(s.at, 1, record.DoubleValue(s.doubles))))
	}
	if count := e.decimals[1].SetInt64(divisor); s.whole {
		total.Coeff.Quo(&total.Coeff, &count.Coeff)
		return s.at.fitting(e.decimalValue(s.at, total).Int64())
	} else if s.average {
		total = divide(s.at, &e.decimals[2], total, count)
	}
	return e.decimalValue(s.at, total)
}

// A spread is a variance or one of its kin. Its sums are exact, since their difference can be tiny beside them.
type spread struct {
	*node
	whole    bool
	n        int64
	x, y, xy apd.Decimal
}

func (s *spread) add(e *env, args []value) {
	if hasNull(args) {
		return
	}
	switch s.op {
	case "REGR_SYY":
		args = args[:1]
	case "REGR_SXX":
		args = args[1:]
	}
	x, y := e.decimal(s.at, 0, args[0]), e.decimal(s.at, 1, args[len(args)-1])
	s.at.computed(exact.Mul(&e.decimals[2], x, y))
	s.include(1, x, y, &e.decimals[2])
}

func (s *spread) include(n int64, x, y, xy *apd.Decimal) {
	s.n += n
	s.at.computed(exact.Add(&s.x, &s.x, x))
	s.at.computed(exact.Add(&s.y, &s.y, y))
	s.at.computed(exact.Add(&s.xy, &s.xy, xy))
}

func (s *spread) merge(_ *env, later accumulator) {
	other := later.(*spread)
	s.include(other.n, &other.x, &other.y, &other.xy)
}

var beyondDouble = exact.WithPrecision(2 * doubleDigits)

func (s *spread) result(e *env) value {
	divisor := s.n - 1
	if strings.HasSuffix(s.op, "_POP") {
		divisor = s.n
	} else if strings.HasPrefix(s.op, "REGR") {
		divisor = min(s.n, 1)
	}
	if divisor < 1 {
		return record.Null()
	}
	// (n·Σxy − Σx·Σy) / (n·divisor)
	scaled, product := e.decimals[0].SetInt64(s.n), &e.decimals[1]
	s.at.computed(exact.Mul(scaled, scaled, &s.xy))
	s.at.computed(exact.Mul(product, &s.x, &s.y))
	s.at.computed(exact.Sub(scaled, scaled, product))
	s.at.computed(exact.Mul(product, product.SetInt64(s.n), e.decimals[2].SetInt64(divisor)))
	s.at.computed(beyondDouble.Quo(scaled, scaled, product))
	result, err := scaled.Float64()
	s.at.check(err)
	if strings.HasPrefix(s.op, "STDDEV") {
		result = math.Sqrt(result)
	}
	if s.whole {
		return e.toNumber(s.at, finite(s.at, result), typeLong)
	}
	return finite(s.at, result)
}

// growth charges the budget for the most that any one accumulator of a run has held, since they take turns.
func (d *driver) growth(at pos, bytes int) {
	if bytes > record.MaxRecordBytes {
		at.check(record.ErrTooLarge)
	}
	if bytes > d.largest {
		at.check(d.env.Budget.Charge(2 * (bytes - d.largest))) // a slice that grows has room to spare
		d.largest = bytes
	}
}

type collector struct {
	at     pos
	nulls  bool // it keeps them
	arena  record.Arena
	values []value
}

func (c *collector) add(e *env, args []value) {
	const valueBytes = 24
	if c.nulls || !args[0].IsNull() {
		c.values = append(c.values, c.arena.Clone(args[0]))
		e.growth(c.at, c.arena.Size()+valueBytes*len(c.values))
	}
}

func (c *collector) result(*env) value { return record.ArrayValue(c.values) }

// A joiner makes one text of many: a list with a separator, or with brackets, a JSON array or object.
type joiner struct {
	at       pos
	brackets string
	text     []byte
}

func (j *joiner) add(e *env, args []value) {
	switch {
	case j.brackets != "":
		if j.text == nil {
			j.text = []byte(j.brackets[:1])
		}
		j.text = appendMember(j.at, j.text, args)
	case args[0].IsNull():
	case j.text == nil:
		j.text = append([]byte{}, args[0].Bytes()...)
	case len(args) == 1:
		j.text = append(append(j.text, ','), args[0].Bytes()...)
	default:
		j.text = append(append(j.text, args[1].Bytes()...), args[0].Bytes()...)
	}
	checkText(j.at, len(j.text))
	e.growth(j.at, len(j.text))
}

func (j *joiner) result(e *env) value {
	if j.text == nil {
		return record.Null()
	} else if j.brackets == "" {
		return record.TextValue(j.text)
	}
	return e.text(j.at, append(j.text, j.brackets[1]))
}

// A distinctly passes each list of arguments on once. It serves windows, whose rows cannot be sorted by them.
type distinctly struct {
	accumulator
	at    pos
	seen  map[string]bool
	bytes int
}

func (d *distinctly) add(e *env, args []value) {
	if e.buffer = appendKeys(e.buffer[:0], args); !d.seen[string(e.buffer)] {
		d.seen[string(e.buffer)], d.bytes = true, d.bytes+len(e.buffer)+entryBytes/2
		e.growth(d.at, d.bytes)
		d.accumulator.add(e, args)
	}
}
