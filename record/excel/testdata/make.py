"""Writes the workbooks beside this file. Needs openpyxl, xlwt and msoffcrypto-tool."""
from datetime import date, datetime, time

import openpyxl
import xlwt
from msoffcrypto.format.ooxml import OOXMLFile

ROWS = [
    ["code", "name", "qty", "price", "ok", "day", "at", "clock"],
    ["007", "Café <&> 😀", 3, 0.1, True, date(2024, 2, 29), datetime(2024, 2, 29, 13, 5, 9), time(0, 0)],
    ["008", " two\nlines ", -40, 1234567.891, False, date(1999, 12, 31), datetime(2024, 3, 1), time(23, 59, 59)],
    [],
    ["009", None, 123456789012345, 0.07, None, None, None, None],
]
# Long enough that XLS continues the text over several records, first narrow and then wide.
LONG = [["text"], ["a" * 9000], ["é" * 5000 + "€" * 5000]]
FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
SHEETS = {"Parts": ROWS, "Long": LONG}

book = openpyxl.Workbook()
book.remove(book.active)
for name, rows in SHEETS.items():
    sheet = book.create_sheet(name)
    for row in rows:
        sheet.append(row)
book.save("parts.xlsx")
with open("parts.xlsx", "rb") as plain, open("parts-agile.xlsx", "wb") as out:
    OOXMLFile(plain).encrypt("sésame", out)

book = xlwt.Workbook()
for name, rows in SHEETS.items():
    sheet = book.add_sheet(name)
    for r, row in enumerate(rows):
        for c, value in enumerate(row):
            sheet.write(r, c, value, xlwt.easyxf(num_format_str=FORMATS.get(type(value), "General")))
book.save("parts.xls")
