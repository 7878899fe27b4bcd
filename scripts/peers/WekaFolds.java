import java.io.FileReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import weka.classifiers.Classifier;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.Utils;

/**
 * Runs Weka's classifiers on the splits that `wugbench data export` wrote, for `wugbench run --import`.
 *
 * <p>Arguments: the ARFF file that declares the columns, the folder of splits, then any number of
 * pairs of an output folder and a classifier's name with its options.
 */
public class WekaFolds {
    public static void main(String[] arguments) throws Exception {
        Instances header = new Instances(new Instances(new FileReader(arguments[0])), 0);
        header.setClassIndex(header.numAttributes() - 1);
        for (Path split : Files.newDirectoryStream(Path.of(arguments[1]), Files::isDirectory)) {
            Instances train = read(header, split.resolve("train.tsv"));
            Instances test = read(header, split.resolve("test-inputs.tsv"));
            for (int pair = 2; pair < arguments.length; pair += 2) {
                String[] command = Utils.splitOptions(arguments[pair + 1]);
                Classifier peer = Classifier.forName(command[0], Arrays.copyOfRange(command, 1, command.length));
                peer.buildClassifier(train);
                List<String> answers = new ArrayList<>();
                for (int row = 0; row < test.numInstances(); row++) {
                    answers.add(header.classAttribute().value((int) peer.classifyInstance(test.instance(row))));
                }
                Path folder = Files.createDirectories(Path.of(arguments[pair]));
                Files.write(folder.resolve(split.getFileName() + ".txt"), answers);
            }
        }
    }

    static Instances read(Instances header, Path file) throws Exception {
        Instances rows = new Instances(header, 0);
        List<String> lines = Files.readAllLines(file);
        for (String line : lines.subList(1, lines.size())) {
            Instance row = new Instance(header.numAttributes());
            row.setDataset(rows);
            String[] cells = line.split("\t");
            for (int column = 0; column < cells.length; column++) {
                if (cells[column].equals("?")) {
                    continue;
                } else if (header.attribute(column).isNumeric()) {
                    row.setValue(column, Double.parseDouble(cells[column]));
                } else {
                    row.setValue(column, cells[column]);
                }
            }
            rows.add(row);
        }
        return rows;
    }
}
