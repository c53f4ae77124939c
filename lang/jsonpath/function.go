package jsonpath

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"millrace/lang/jsontree"
)

// function computes the last step of a path such as $.prices.sum(), from the value before it.
type function func(d *document, v *Value, args []operand) (*Value, error)

var functions = map[string]function{
	"length": length,
	"size":   length,
	"keys":   keys,
	"concat": concat,
	"append": appendItems,
	"min":    aggregate(slices.Min),
	"max":    aggregate(slices.Max),
	"sum":    aggregate(sum),
	"avg":    aggregate(func(xs []float64) float64 { return sum(xs) / float64(len(xs)) }),
	"stddev": aggregate(deviation),
	"first":  func(d *document, v *Value, args []operand) (*Value, error) { return pick(d, v, args, 0) },
	"last":   func(d *document, v *Value, args []operand) (*Value, error) { return pick(d, v, args, -1) },
	"index":  index,
}

func (d *document) argument(arg operand) (*Value, error) {
	if arg.path == nil {
		return arg.literal, nil
	}
	return d.get(arg.path, d.root, false)
}

// flatten lists the arguments' values, an array counting as its elements.
func (d *document) flatten(args []operand) (values []*Value, err error) {
	for _, arg := range args {
		v, err := d.argument(arg)
		if err != nil {
			return nil, err
		}
		if v.Kind == jsontree.Array {
			values = append(values, v.Items...)
		} else {
			values = append(values, v)
		}
	}
	return values, nil
}

// length counts the items of v or, given a path, those of all that the path selects.
func length(d *document, v *Value, args []operand) (*Value, error) {
	if len(args) == 0 || args[0].path == nil {
		if !v.IsContainer() {
			return jsontree.NewNull(), nil
		}
		return jsontree.NewInt(int64(len(v.Items))), nil
	}
	found, err := d.find(args[0].path, v, false)
	n := 0
	for _, at := range found {
		n += len(at.value.Items)
	}
	return jsontree.NewInt(int64(n)), err
}

func keys(_ *document, v *Value, _ []operand) (*Value, error) {
	if v.Kind != jsontree.Object {
		return jsontree.NewNull(), nil
	}
	set := &Value{Kind: jsontree.KeySet, Keys: v.Keys}
	for _, key := range v.Keys {
		set.Items = append(set.Items, jsontree.NewString(key))
	}
	return set, nil
}

func concat(d *document, v *Value, args []operand) (*Value, error) {
	var text strings.Builder
	for _, item := range v.Elements() {
		if item.Kind == jsontree.String {
			text.WriteString(item.Text)
		}
	}
	values, err := d.flatten(args)
	for _, item := range values {
		if item.Kind != jsontree.Null {
			text.WriteString(item.String())
		}
	}
	return jsontree.NewString(text.String()), err
}

func appendItems(d *document, v *Value, args []operand) (*Value, error) {
	if v.Kind != jsontree.Array {
		return v, nil
	}
	longer := &Value{Kind: jsontree.Array, Items: slices.Clone(v.Items)}
	for _, arg := range args {
		item, err := d.argument(arg)
		if err != nil {
			return nil, err
		}
		longer.Items = append(longer.Items, item)
	}
	return longer, nil
}

func numbers(values []*Value) (xs []float64) {
	for _, v := range values {
		if v.Kind == jsontree.Number {
			x, _ := strconv.ParseFloat(v.Text, 64) // out of range is infinity, as in Java
			xs = append(xs, x)
		}
	}
	return xs
}

var errNoNumbers = errors.New("the JSON path's function has no numbers to work on")

func aggregate(reduce func([]float64) float64) function {
	return func(d *document, v *Value, args []operand) (*Value, error) {
		values, err := d.flatten(args)
		if err != nil {
			return nil, err
		}
		xs := append(numbers(v.Elements()), numbers(values)...)
		if len(xs) == 0 {
			return nil, errNoNumbers
		}
		return jsontree.NewFloat(reduce(xs)), nil
	}
}

func sum(xs []float64) (total float64) {
	for _, x := range xs {
		total += x
	}
	return total
}

func deviation(xs []float64) float64 {
	n, total, squares := float64(len(xs)), sum(xs), 0.0
	for _, x := range xs {
		squares += float64(x * x) // the conversion forbids a fused multiply-add, which would round differently
	}
	return math.Sqrt(max(squares/n-total*total/n/n, 0))
}

func index(d *document, v *Value, args []operand) (*Value, error) {
	values, err := d.flatten(args)
	if err != nil {
		return nil, err
	}
	xs := numbers(values)
	if len(xs) == 0 {
		return nil, errNoNumbers
	}
	return pick(d, v, nil, int(max(min(xs[0], math.MaxInt32), math.MinInt32)))
}

// pick returns an element of v or, after a deep scan, of what the scan found.
func pick(d *document, v *Value, args []operand, index int) (*Value, error) {
	items := v.Elements()
	if len(args) > 0 && args[0].path != nil {
		found, err := d.argument(args[0])
		if err != nil {
			return nil, err
		}
		items = found.Elements()
	}
	if index >= len(items) || index < -len(items) {
		return nil, fmt.Errorf("the JSON path asks for element %d of %d", index, len(items))
	}
	return items[(index+len(items))%len(items)], nil
}
