import java.io.*;
import org.apache.poi.hssf.record.FilePassRecord;
import org.apache.poi.hssf.record.crypto.Biff8EncryptionKey;
import org.apache.poi.hssf.usermodel.*;
import org.apache.poi.poifs.crypt.EncryptionMode;

/** Adds a sheet of calculated formulas to parts.xls, and saves it under both RC4 schemes. Needs Apache POI. */
class Encrypt {
    public static void main(String[] args) throws IOException {
        for (var mode : new EncryptionMode[] {EncryptionMode.binaryRC4, EncryptionMode.cryptoAPI}) {
            Biff8EncryptionKey.setCurrentUserPassword("sésame");
            var book = new HSSFWorkbook(new FileInputStream("parts.xls"));
            var sheet = book.createSheet("Formulas");
            var row = sheet.createRow(0);
            String[] formulas = {"2+3", "\"a\"&\"é\"", "1<2", "1/0", "\"\""};
            for (int i = 0; i < formulas.length; i++) {
                row.createCell(i).setCellFormula(formulas[i]);
            }
            HSSFFormulaEvaluator.evaluateAllFormulaCells(book);
            book.createInformationProperties();
            book.getInternalWorkbook().getWorkbookRecordList().add(1, new FilePassRecord(mode));
            book.write(new File("parts-" + mode.name().toLowerCase() + ".xls"));
        }
    }
}
