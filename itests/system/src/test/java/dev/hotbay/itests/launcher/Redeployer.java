package dev.hotbay.itests.launcher;

import dev.hotbay.Hotbay;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A web server in small: it has no Hotbay itself, and twice deploys an application that brings its own. */
public final class Redeployer {
    private Redeployer() {}

    public static void main(String[] arguments) throws Exception {
        List<URL> classPath = new ArrayList<>();
        try (Stream<Path> jars = Files.list(Path.of(arguments[0], "lib"))) {
            for (Path path : Stream.concat(Stream.of(Path.of(arguments[0], "hotbay.jar"), Path.of(arguments[1])), jars)
                    .toList()) {
                classPath.add(path.toUri().toURL());
            }
        }
        List<WeakReference<ClassLoader>> loaders = List.of(deploy(classPath), deploy(classPath));
        long collected = 0;
        for (int tries = 0; tries < 100 && collected < loaders.size(); tries++) {
            System.gc();
            Thread.sleep(50);
            collected = loaders.stream().filter(loader -> loader.refersTo(null)).count();
        }
        System.out.println("collected " + collected + " of " + loaders.size());
    }

    private static WeakReference<ClassLoader> deploy(List<URL> classPath) throws Exception {
        try (URLClassLoader loader =
                new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            Thread thread = new Thread((Runnable) loader.loadClass(Redeployer.class.getName() + "$Application")
                    .getConstructor()
                    .newInstance());
            thread.setContextClassLoader(loader);
            thread.start();
            thread.join();
            return new WeakReference<>(loader);
        }
    }

    public static final class Application implements Runnable {
        @Override
        public void run() {
            try (Hotbay hotbay = Hotbay.start()) {
                Device device = hotbay.service(Devices.class).get("host:0");
                try (DeviceStream stream = device.newStream();
                        Tensor source = device.allocate(DataType.INT32, 3);
                        Tensor exchanged = device.importTensor(source);
                        Buffer copy = device.allocatePinned(source.byteSize())) {
                    source.write(new int[] {1, 2, 3});
                    stream.copy(exchanged, copy).await();
                    System.out.println(Arrays.toString(copy.toIntArray()));
                }
            }
        }
    }
}
