package dev.hotbay.bench.internal.workers;

import dev.hotbay.bench.internal.support.Resources;
import dev.hotbay.device.Device;
import dev.hotbay.python.Python;
import java.io.IOException;
import java.util.List;

/** Exchanges with NumPy, by Hotbay and by PyTorch in the same interpreter. The loops are in {@code exchange.py}. */
final class DlpackWork {
    private DlpackWork() {}

    static void run(Worker worker) throws IOException {
        Python python = worker.service(Python.class);
        Device device = worker.device();
        python.define("exchange", Resources.text(DlpackWork.class, "exchange.py"));
        Sampler sampler = worker.sampler();
        for (Object name : python.call(List.class, device, "exchange.contenders")) {
            sampler.add(
                    name.toString(),
                    calls -> python.call(device, "exchange.run", name, calls),
                    () -> Worker.verify(
                            python.call(Boolean.class, device, "exchange.is_right", name), "the exchange " + name));
        }
        sampler.run();
    }
}
