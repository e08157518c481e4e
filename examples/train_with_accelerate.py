"""Fine-tune in a plain accelerate loop, then calibrate and save. `accelerate launch` runs it on several devices.

python examples/train_with_accelerate.py deepset/tinyroberta-squad2 examples/train.jsonl examples/dev.jsonl runs/mine
"""

import sys

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from modeling_rcrc import AnswerChunkProcessor, BertForAnswerChunkDetection, load_dialogs
from modeling_rcrc.models.reader import Reader
from modeling_rcrc.training.calibration import fit_calibration

start, train_file, dev_file, output = sys.argv[1:]
train, dev = load_dialogs(train_file), load_dialogs(dev_file)

set_seed(0)
accelerator = Accelerator()
model = BertForAnswerChunkDetection.from_pretrained(start)
processor = AnswerChunkProcessor.from_pretrained(start)
processor.prepare(model, train)  # adds the markers, so it comes before the optimizer
batches = torch.utils.data.DataLoader(processor.training_rows(train), 16, shuffle=True, collate_fn=processor.collate)
optimizer = torch.optim.AdamW(model.parameters(), lr=4e-5)
model, optimizer, batches = accelerator.prepare(model.train(), optimizer, batches)

for epoch in range(2):
    for batch in batches:
        loss = model(**batch).loss
        accelerator.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
    accelerator.print(f"epoch {epoch + 1}: loss {loss.item():.3f}")

if accelerator.is_main_process:
    model = accelerator.unwrap_model(model).eval()
    rankings = Reader.for_model(model, processor).rank_dialogs(dev)
    model.config.update(fit_calibration(dev, rankings)._asdict())
    model.save_pretrained(output)
    processor.save_pretrained(output)
accelerator.end_training()
