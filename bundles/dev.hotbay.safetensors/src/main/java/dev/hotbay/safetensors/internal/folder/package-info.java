/** Finds the files of one model among all that transformers, diffusers and huggingface_hub put into a folder. */
@NullMarked
package dev.hotbay.safetensors.internal.folder;

import org.jspecify.annotations.NullMarked;
