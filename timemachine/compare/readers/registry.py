"""Which reader reads which format. Each is imported on first use, which keeps the worker's start quick."""

from pathlib import Path

from timemachine.compare.content import Content
from timemachine.compare.formats import Format


def read(format: Format, path: Path, name: str) -> Content:
    match format:
        case Format.TEXT:
            from timemachine.compare.readers.plain import read_text

            return read_text(path, name)
        case Format.CSV:
            from timemachine.compare.readers.sheets.delimited import read_delimited

            return read_delimited(path, name)
        case Format.DOCX:
            from timemachine.compare.readers.word.docx import read_docx

            return read_docx(path)
        case Format.DOC:
            from timemachine.compare.readers.legacy_office import read_doc

            return read_doc(path)
        case Format.ODT:
            from timemachine.compare.readers.opendocument import read_odt

            return read_odt(path)
        case Format.RTF:
            from timemachine.compare.readers.rtf import read_rtf

            return read_rtf(path)
        case Format.XLSX:
            from timemachine.compare.readers.sheets.xlsx import read_xlsx

            return read_xlsx(path)
        case Format.XLS:
            from timemachine.compare.readers.sheets.xls import read_xls

            return read_xls(path)
        case Format.XLSB:
            from timemachine.compare.readers.sheets.values_only import read_values

            return read_values(path, "xlsx")
        case Format.ODS:
            from timemachine.compare.readers.sheets.ods import read_ods

            return read_ods(path)
        case Format.PPTX:
            from timemachine.compare.readers.pptx import read_pptx

            return read_pptx(path)
        case Format.PPT:
            from timemachine.compare.readers.legacy_office import read_ppt

            return read_ppt(path)
        case Format.ODP:
            from timemachine.compare.readers.opendocument import read_odp

            return read_odp(path)
        case Format.PDF:
            from timemachine.compare.readers.pdf import read_pdf

            return read_pdf(path)
        case Format.PICTURE:
            from timemachine.compare.readers.picture import read_picture

            return read_picture(path)
        case Format.SVG:
            from timemachine.compare.readers.svg import read_svg

            return read_svg(path)
        case Format.BINARY:
            return Content()
