package fake

import (
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/brianvoe/gofakeit/v7"
	"github.com/cockroachdb/apd/v3"

	"millrace/record"
)

type faker = gofakeit.Faker

// kinds are those that an added property can name, by NiFi's names.
var kinds = map[string]Kind{
	"Address.buildingNumber":    text((*faker).StreetNumber),
	"Address.city":              text((*faker).City),
	"Address.cityName":          text((*faker).City),
	"Address.country":           text((*faker).Country),
	"Address.countryCode":       text((*faker).CountryAbr),
	"Address.fullAddress":       text(func(f *faker) string { return f.Address().Address }),
	"Address.latitude":          asText(double(-90, 90, 6)),
	"Address.longitude":         asText(double(-180, 180, 6)),
	"Address.postcode":          text((*faker).Zip),
	"Address.secondaryAddress":  digits("Apt. ###"),
	"Address.state":             text((*faker).State),
	"Address.stateAbbr":         text((*faker).StateAbr),
	"Address.streetAddress":     text((*faker).Street),
	"Address.streetName":        text((*faker).StreetName),
	"Address.timeZone":          text((*faker).TimeZoneRegion),
	"Address.zipCode":           text((*faker).Zip),
	"Animal.name":               text((*faker).Animal),
	"App.name":                  text((*faker).AppName),
	"App.version":               text((*faker).AppVersion),
	"Beer.name":                 text((*faker).BeerName),
	"Beer.style":                text((*faker).BeerStyle),
	"Book.author":               text((*faker).BookAuthor),
	"Book.genre":                text((*faker).BookGenre),
	"Book.title":                text((*faker).BookTitle),
	"Boolean.bool":              plain(record.KindBool),
	"Cat.breed":                 text((*faker).Cat),
	"Color.hex":                 text((*faker).HexColor),
	"Color.name":                text((*faker).SafeColor),
	"Commerce.department":       text((*faker).ProductCategory),
	"Commerce.material":         text((*faker).ProductMaterial),
	"Commerce.price":            asText(decimal(5, 2, 1, 100)),
	"Commerce.productName":      text((*faker).ProductName),
	"Company.buzzword":          text((*faker).BuzzWord),
	"Company.name":              text((*faker).Company),
	"Company.suffix":            text((*faker).CompanySuffix),
	"Company.url":               text((*faker).URL),
	"Country.countryCode2":      text((*faker).CountryAbr),
	"Country.name":              text((*faker).Country),
	"Crypto.SHA-256":            hexDigits(64),
	"Crypto.SHA-512":            hexDigits(128),
	"Currency.code":             text((*faker).CurrencyShort),
	"Currency.name":             text((*faker).CurrencyLong),
	"DateAndTime.birthday":      date(-65*365, -18*366),
	"DateAndTime.futureDate":    date(1, 365),
	"DateAndTime.pastDate":      date(-365, -1),
	"Demographic.sex":           text((*faker).Gender),
	"Dog.breed":                 text((*faker).Dog),
	"File.extension":            text((*faker).FileExtension),
	"File.mimeType":             text((*faker).FileMimeType),
	"Finance.creditCard":        text(func(f *faker) string { return f.CreditCardNumber(nil) }),
	"Food.dish":                 text((*faker).Dinner),
	"Food.fruit":                text((*faker).Fruit),
	"Food.vegetable":            text((*faker).Vegetable),
	"Hobby.activity":            text((*faker).Hobby),
	"IdNumber.ssnValid":         text((*faker).SSN),
	"Internet.domainName":       text((*faker).DomainName),
	"Internet.emailAddress":     text(email),
	"Internet.safeEmailAddress": text(email),
	"Internet.ipV4Address":      text((*faker).IPv4Address),
	"Internet.ipV6Address":      text((*faker).IPv6Address),
	"Internet.macAddress":       text((*faker).MacAddress),
	"Internet.url":              text((*faker).URL),
	"Internet.userAgent":        text((*faker).UserAgent),
	"Internet.username":         text((*faker).Username),
	"Internet.uuid":             text((*faker).UUID),
	"Job.seniority":             text((*faker).JobDescriptor),
	"Job.title":                 text((*faker).JobTitle),
	"Lorem.paragraph":           lorem(40),
	"Lorem.sentence":            lorem(8),
	"Lorem.word":                text((*faker).LoremIpsumWord),
	"Money.currencyCode":        text((*faker).CurrencyShort),
	"Name.firstName":            text((*faker).FirstName),
	"Name.fullName":             text((*faker).Name),
	"Name.lastName":             text((*faker).LastName),
	"Name.name":                 text((*faker).Name),
	"Name.prefix":               text((*faker).NamePrefix),
	"Name.suffix":               text((*faker).NameSuffix),
	"Name.title":                text((*faker).JobTitle),
	"Name.username":             text((*faker).Username),
	"Number.Integer":            plain(record.KindInt),
	"Number.digit":              digits("#"),
	"PhoneNumber.cellPhone":     text((*faker).PhoneFormatted),
	"PhoneNumber.phoneNumber":   text((*faker).PhoneFormatted),
	"ProgrammingLanguage.name":  text((*faker).ProgrammingLanguage),
	"Stock.nsdqSymbol":          ticker,
	"Stock.nyseSymbol":          ticker,
	"Vehicle.fuelType":          text((*faker).CarFuelType),
	"Vehicle.make":              text((*faker).CarMaker),
	"Vehicle.model":             text((*faker).CarModel),
}

var ticker = text(func(f *faker) string { return strings.ToUpper(f.LetterN(4)) })

// email is at a domain that is reserved for examples, so that a flow under test mails nobody.
func email(f *faker) string {
	return strings.ToLower(f.LoremIpsumWord()) + f.DigitN(4) + "@example.com"
}

// ParseKind returns the kind with a name.
func ParseKind(name string) (Kind, error) {
	if kind, known := kinds[name]; known {
		return kind, nil
	}
	return Kind{}, errors.New(`which is not a kind that Millrace makes, such as Name.fullName. "millrace types GenerateRecord" lists them`)
}

// KindList names all the kinds, in Markdown.
func KindList() string { return "`" + strings.Join(slices.Sorted(maps.Keys(kinds)), "`, `") + "`" }

// OfKinds returns a model with a field for each name.
func OfKinds(named iter.Seq2[string, Kind], nullable bool) Model {
	var fields []field
	for name, kind := range named {
		fields = append(fields, field{name, kind})
	}
	kind := recordOf(nullable, fields)
	return Model{kind.typ.Schema, kind}
}

type field struct {
	name string
	kind Kind
}

func recordOf(nullable bool, fields []field) Kind {
	declared := make([]record.Field, len(fields))
	for i, f := range fields {
		declared[i] = record.Field{Name: f.name, Type: f.kind.typ, Required: !nullable}
	}
	schema := record.NewSchema(declared...)
	return Kind{record.RecordOf(schema), func(g *Generator) record.Value {
		values := make([]record.Value, len(fields))
		for i, f := range fields {
			if values[i] = record.Null(); !nullable || !g.null() {
				values[i] = f.kind.make(g)
			}
		}
		return record.RecordValue(record.NewRecord(schema, values...))
	}}
}

func arrayOf(elem Kind) Kind {
	return Kind{record.ArrayOf(elem.typ), func(g *Generator) record.Value {
		elems := make([]record.Value, g.faker.IntRange(1, 4))
		for i := range elems {
			elems[i] = elem.make(g)
		}
		return record.ArrayValue(elems)
	}}
}

func plain(k record.Kind) Kind { return anyOf(record.TypeOf(k)) }

func text(of func(*faker) string) Kind {
	return Kind{record.TypeOf(record.KindString), func(g *Generator) record.Value { return record.StringValue(of(g.faker)) }}
}

func asText(k Kind) Kind {
	return Kind{record.TypeOf(record.KindString), func(g *Generator) record.Value { return record.StringValue(k.make(g).String()) }}
}

func oneOf(words ...string) Kind { return text(func(f *faker) string { return f.RandomString(words) }) }

// digits puts one for each # of a pattern.
func digits(pattern string) Kind { return text(func(f *faker) string { return f.Numerify(pattern) }) }

func hexDigits(n int) Kind {
	return text(func(f *faker) string { return strings.TrimPrefix(f.HexUint(4*n), "0x") })
}

func lorem(words int) Kind { return text(func(f *faker) string { return f.LoremIpsumSentence(words) }) }

func integer(least, most int) Kind {
	return Kind{record.TypeOf(record.KindInt), func(g *Generator) record.Value { return record.IntValue(int32(g.faker.IntRange(least, most))) }}
}

func long(least, most int) Kind {
	return Kind{record.TypeOf(record.KindLong), func(g *Generator) record.Value { return record.LongValue(int64(g.faker.IntRange(least, most))) }}
}

func decimal(precision, scale, least, most int) Kind {
	unit := int(math.Pow10(scale))
	return Kind{record.DecimalOf(precision, scale), func(g *Generator) record.Value {
		return record.DecimalValue(apd.New(int64(g.faker.IntRange(least*unit, most*unit)), -int32(scale)))
	}}
}

func double(least, most, places int) Kind {
	exact := decimal(18, places, least, most)
	return Kind{record.TypeOf(record.KindDouble), func(g *Generator) record.Value { return record.DoubleValue(exact.make(g).Float64()) }}
}

// date takes days from today.
func date(from, to int) Kind {
	return Kind{record.TypeOf(record.KindDate), func(g *Generator) record.Value { return record.DateValue(g.daysAway(from, to)) }}
}
