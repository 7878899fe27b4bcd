import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.StringJoiner;
import weka.classifiers.Classifier;
import weka.core.Instances;
import weka.core.Utils;

/**
 * Times J48 once the JIT has compiled it, with one tree for each of the last columns of an ARFF file.
 *
 * <p>Arguments: the file, its number of target columns, the seconds to warm up, and J48's options. It prints
 * `ready`, and then the fit's CPU seconds. For each ARFF file that is named on standard input, it then
 * prints a line for each row, with the index of each tree's class.
 */
public class WekaTimed {
    static final int WARM_UP_ROWS = 2000;

    public static void main(String[] arguments) throws Exception {
        int targets = Integer.parseInt(arguments[1]);
        Instances all = read(arguments[0]);
        Instances[] few = tables(new Instances(all, 0, Math.min(WARM_UP_ROWS, all.numInstances())), targets);
        Instances[] tables = tables(all, targets);
        long warm = System.nanoTime() + (long) (1e9 * Double.parseDouble(arguments[2]));
        while (System.nanoTime() < warm) {
            fit(few, arguments[3]);
        }
        System.gc();
        System.out.println("ready");

        // This thread's time leaves out the compiler and the garbage collector.
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        Classifier[] trees = fit(tables, arguments[3]);
        System.out.println((ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) / 1e9);

        BufferedReader files = new BufferedReader(new InputStreamReader(System.in));
        for (String file = files.readLine(); file != null; file = files.readLine()) {
            Instances[] inputs = tables(read(file), targets);
            for (int row = 0; row < inputs[0].numInstances(); row++) {
                StringJoiner classes = new StringJoiner(" ");
                for (int target = 0; target < targets; target++) {
                    classes.add("" + (int) trees[target].classifyInstance(inputs[target].instance(row)));
                }
                System.out.println(classes);
            }
        }
    }

    static Instances read(String file) throws Exception {
        return new Instances(new BufferedReader(new FileReader(file)));
    }

    /** For each target, the inputs with that target alone. */
    static Instances[] tables(Instances all, int targets) {
        int inputs = all.numAttributes() - targets;
        Instances[] tables = new Instances[targets];
        for (int target = 0; target < targets; target++) {
            tables[target] = new Instances(all);
            for (int other = targets - 1; other >= 0; other--) {
                if (other != target) {
                    tables[target].deleteAttributeAt(inputs + other);
                }
            }
            tables[target].setClassIndex(inputs);
        }
        return tables;
    }

    static Classifier[] fit(Instances[] tables, String options) throws Exception {
        Classifier[] trees = new Classifier[tables.length];
        for (int target = 0; target < tables.length; target++) {
            trees[target] = Classifier.forName("weka.classifiers.trees.J48", Utils.splitOptions(options));
            trees[target].buildClassifier(tables[target]);
        }
        return trees;
    }
}
